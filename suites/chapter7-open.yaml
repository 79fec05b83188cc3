# Chapter 7 on data that needs no login. These are other editions of Gowalla and Tmall than the
# thesis's, so their figures cannot be held against the printed ones.
extends: chapter7.yaml
title: "Yakhchi 2020, chapter 7: CAN, on open data"

replace:
  gowalla: [gowalla-small]
  tmall: [tmall-ijcai16]

datasets:
  gowalla-small: {like: gowalla, use: gowalla-small}
  gowalla-small-30-days: {like: gowalla-small, split: {with: {days: 30, share: 0.2}}}
  tmall-ijcai16:
    use: tmall-ijcai16
    split: {use: last-session, with: {share: 0.2}}  # it has no dates

# The main comparisons have three seeds. The grids and the demo have one.
# The expectations are alarms for bugs, set below an untuned trial's results. They are not targets.
experiments:
  table-7.8:
    seeds: [0, 1, 2]
    expect:
      - {model: can, metric: recall@20, at_least: 0.29}
      - {model: hybrid, metric: recall@20, at_least: 0.35}
  table-7.9: {seeds: [0, 1, 2]}
  repeats: {seeds: [0, 1, 2]}
  table-7.2: {seeds: [0, 1, 2]}

  both-chapters:
    like: demo
    title: The models of both chapters, split as in chapter 6
    datasets: [gowalla-small-30-days]
    models: [das, thesis, plain]
    metrics: [recall@5, recall@20, ndcg@10, auc]
    expect:
      - {model: can, metric: recall@20, at_least: 0.55}
      - {model: hybrid, metric: recall@20, at_least: 0.62, beats: shan}
      - {model: hybrid, metric: recall@20, beats: cooccurrence}
      - {model: hybrid, metric: recall@20, beats: personal-top}
      - {model: gru4rec, metric: recall@20, beats: personal-top}
      - {model: narm, metric: recall@20, beats: personal-top}
      - {model: means, metric: recall@20, beats: personal-top}

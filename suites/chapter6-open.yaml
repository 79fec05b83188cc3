# Chapter 6 on data that needs no login. These are other editions of Gowalla and Tmall than the
# thesis's, so their figures cannot be held against the printed ones.
extends: chapter6.yaml
title: "Yakhchi 2020, chapter 6: DAS, on open data"

replace:
  gowalla: [gowalla-small]
  tmall: [tmall-ijcai16]
  tmall-disordered: [tmall-ijcai16-disordered]

datasets:
  gowalla-small: {like: gowalla, use: gowalla-small}
  tafeng:
    like: gowalla
    use: tafeng
    published:
      source: Table 4.1
      users: 12095
      items: 11024
      session_length: 3.01
      training_sessions: 131102
      test_queries: 3984
  tmall-ijcai16:
    use: tmall-ijcai16
    split: {use: last-session, with: {share: 0.2}}  # it has no dates
  tmall-ijcai16-disordered: {like: tmall-ijcai16, prepare: [default, shuffle_sessions]}

# The main comparisons have three seeds. The grids and the demo have one.
experiments:
  # The thesis describes Ta-Feng, and reports no result on it.
  table-6.1:
    datasets: [gowalla-small, tmall-ijcai16, tafeng]
    seeds: [0, 1, 2]
    # Alarms for bugs, set below an untuned trial's results. They are not targets.
    expect:
      - {dataset: gowalla-small, model: top, metric: recall@20, value: 0.14, within: 0.02}
      - {dataset: gowalla-small, model: das, metric: recall@20, at_least: 0.55}
      - {dataset: gowalla-small, model: shan, metric: recall@20, at_least: 0.55}
      - {dataset: tmall-ijcai16, model: das, metric: recall@20, at_least: 0.12}
      - {dataset: tmall-ijcai16, model: shan, metric: recall@20, at_least: 0.31}
  figure-6.2: {seeds: [0, 1, 2]}
  figure-6.3: {seeds: [0, 1, 2]}
  figure-6.4: {seeds: [0, 1, 2]}
  figure-6.5: {seeds: [0, 1, 2]}

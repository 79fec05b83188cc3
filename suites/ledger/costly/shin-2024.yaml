# Shin et al., "An Attentive Inductive Bias for Sequential Recommendation beyond the
# Self-Attention", AAAI 2024: its shipped logs, and three other models' figures on the same files.
title: BSARec (Shin et al. 2024)
seeds: [0, 1, 2]

datasets:
  beauty: {use: beauty, split: last-item}
  s3-lastfm:
    use: sequences
    with:
      path:
        url: https://raw.githubusercontent.com/RUCAIBox/CIKM2020-S3Rec/2a81540ae18615d88ef88227b0c066e5b74781e5/data/LastFM.txt
        sha256: 9ded486adb5b0fe9dc761950afa0a9a05e93ff018992e0c52bf11afec529f802
        folder: s3-lastfm
    split: last-item

experiments:
  beauty:
    datasets: [beauty]
    task: next-item
    exclude: history
    select: ndcg@20
    models: [{use: bsarec, with: {recipe: published}}]
    metrics: [hit@5, ndcg@5, hit@10, ndcg@10, hit@20, ndcg@20]
    published:
      - {source: Shin et al. 2024, file: ../published/shin-2024.csv, margin: 10%}
      - {source: Shin et al. 2024 (secondary), file: ../published/shin-2024-secondary.csv}
      - {source: Chen et al. 2022, file: ../published/chen-2022.csv}
      - {source: Liu et al. 2021, file: ../published/liu-2021.csv}
      - {source: Qin et al. 2024, file: ../published/qin-2024.csv}
  lastfm:
    like: beauty
    datasets: [s3-lastfm]
    models: [{use: bsarec, with: {recipe: published, lr: 0.001, alpha: 0.9, c: 3}}]

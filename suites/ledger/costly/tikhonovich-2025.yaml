# Tikhonovich et al., "eSASRec: Enhancing Transformer-based Recommendations in a Modular Fashion",
# RecSys 2025: its README. That says 64 dimensions, as here, where its configuration files say 256.
title: eSASRec (Tikhonovich et al. 2025)
seeds: [0, 1, 2]

datasets:
  beauty: {use: beauty, split: last-item}
  s3-sports:
    use: sequences
    with:
      path:
        url: https://raw.githubusercontent.com/RUCAIBox/CIKM2020-S3Rec/2a81540ae18615d88ef88227b0c066e5b74781e5/data/Sports_and_Outdoors.txt
        sha256: 2a095e0648872beb9982408958290f5d655db5be2911c3756b5446de9f0b8de2
        folder: s3-sports
    split: last-item

experiments:
  beauty:
    datasets: [beauty]
    task: next-item
    exclude: history
    drop_targets: [cold-items, excluded]
    models: [{use: sasrec, label: SASRec+SS, with: {recipe: sampled-softmax}}]
    metrics: [hit@10, ndcg@10]
    published:
      - source: Tikhonovich et al. 2025
        file: ../published/tikhonovich-2025.csv
        margin: 10%
        rows: [SASRec+SS]
  sports:
    like: beauty
    datasets: [s3-sports]
    models: [{use: sasrec, label: SASRec+SS, with: {recipe: sampled-softmax, feed_forward: 2}}]

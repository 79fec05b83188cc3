# Klenitskiy and Vasilev, "Turning Dross Into Gold Loss: is BERT4Rec really better than SASRec?",
# RecSys 2023: its README. The authors validate on 10,000 users, and we on all.
extends: ../sun-2019.yaml
title: Klenitskiy and Vasilev 2023
seeds: [0, 1, 2]

experiments:
  sampled: null
  full:
    datasets: [beauty-bert4rec]
    task: next-item
    exclude: history
    models:
      - {use: sasrec, label: SASRec+, with: {recipe: full-softmax}}
      - {use: bert4rec, with: {recipe: published}}
    metrics: [hit@10, ndcg@10]
    published:
      - source: Klenitskiy and Vasilev 2023
        file: ../published/klenitskiy-2023.csv
        margin: 10%
        rows: [SASRec+, BERT4Rec]
      - {source: Petrov and Macdonald 2022 (secondary), file: ../published/petrov-2022-full.csv}
      - {source: RecTools' benchmark, file: ../published/rectools-full.csv}

# Our default recipes on S3-Rec's data and protocol (Zhou et al. 2020), with all items ranked.
# ledger/zhou-2020.yaml runs the paper's recipe.
title: Next item on Amazon Beauty
seeds: [0, 1, 2]

datasets:
  beauty: {use: beauty, split: last-item}

experiments:
  next-item:
    datasets: [beauty]
    task: next-item
    exclude: history
    models: [sasrec, gru4rec, caser, transrec, fpmc, bpr, sequential-rules, item-knn, top]
    metrics: [hit@5, hit@10, ndcg@10, mrr]
    published:
      - source: Zhou et al. 2020 (S3-Rec; model-transcribed from an image)
        file: published/zhou-2020-beauty.csv
        rows: []  # none is trained as the paper's was, so they stand side by side with no verdict
        discrepancies:
          - {model: top, reason: its figure comes out only when test events are counted too}
    # A reference value, and alarms for bugs. They are not targets.
    expect:
      - {model: top, metric: hit@10, value: 0.0115, within: 0.0002}
      - {model: sasrec, metric: hit@10, at_least: 0.07}
      - {model: gru4rec, metric: hit@10, at_least: 0.04}
      - {model: caser, metric: hit@10, at_least: 0.03}

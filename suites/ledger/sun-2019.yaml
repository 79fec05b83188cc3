# Sun et al., "BERT4Rec: Sequential Recommendation with Bidirectional Encoder Representations from
# Transformer", CIKM 2019, table 2, and two later re-runs. This is not S3-Rec's Beauty. The paper's
# 400,000 steps of BERT4Rec are a job for a GPU, and its other trained rows have no recipe.
title: BERT4Rec (Sun et al. 2019)

datasets:
  beauty-bert4rec:
    use: sequences
    with:
      path:
        url: https://raw.githubusercontent.com/antklen/sasrec-bert4rec-recsys23/29c272e155cad52c8958b04e9e98557526a646e5/data/beauty.txt
        sha256: f480b7a7403852342ffd8f9809bb30697dd669be31813d0e204b698fec86ef49
        folder: beauty-bert4rec
    split: last-item

experiments:
  sampled:
    datasets: [beauty-bert4rec]
    task: next-item
    exclude: history
    candidates: {sample: 100, by: popularity}
    models: [{use: top, label: POP}]
    metrics: [hit@1, hit@5, hit@10, ndcg@5, ndcg@10, mrr]
    published:
      - {source: Sun et al. 2019, file: published/sun-2019.csv, margin: 10%}
      - source: Petrov and Macdonald 2022, sampled (secondary)
        file: published/petrov-2022-sampled.csv
      - source: RecTools' benchmark, sampled
        file: published/rectools-sampled.csv

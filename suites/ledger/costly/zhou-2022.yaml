# Zhou et al., "Filter-enhanced MLP is All You Need for Sequential Recommendation", WWW 2022: its
# shipped log. The authors' negatives are drawn again.
title: FMLP-Rec (Zhou et al. 2022)
seeds: [0, 1, 2]

datasets:
  beauty: {use: beauty, split: last-item}

experiments:
  sampled:
    datasets: [beauty]
    task: next-item
    exclude: history
    candidates: {sample: 99}
    select: mrr
    models: [{use: fmlp, label: FMLP-Rec, with: {recipe: published}}]
    metrics: [hit@1, hit@5, ndcg@5, hit@10, ndcg@10, mrr]
    published: [{source: Zhou et al. 2022, file: ../published/zhou-2022.csv, margin: 10%}]

# Shen et al., "How Powerful is Graph Convolution for Recommendation?", CIKM 2021, as the
# leaderboard of BARS quotes it.
extends: zhu-2022.yaml
title: GF-CF (Shen et al. 2021)

experiments:
  gowalla:
    models: [{use: gf-cf, with: {recipe: published}}]
    metrics: [recall@20, ndcg@20]
    published:
      - {source: Shen et al. 2021 (secondary), file: published/shen-2021.csv, margin: 0.002}

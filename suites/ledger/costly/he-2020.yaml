# He et al., "LightGCN: Simplifying and Powering Graph Convolution Network for Recommendation",
# SIGIR 2020: the README of its PyTorch code. A thousand epochs are a job for `--device cuda`.
extends: ../zhu-2022.yaml
title: LightGCN (He et al. 2020)
seeds: [0, 1, 2]

experiments:
  gowalla:
    models: [{use: lightgcn, with: {recipe: published}, grid: {layers: [1, 2, 3, 4]}}]
    metrics: [recall@20, ndcg@20, precision@20]
    published: [{source: He et al. 2020, file: ../published/he-2020.csv, margin: 10%}]

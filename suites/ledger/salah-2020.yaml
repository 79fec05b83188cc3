# Salah, Truong and Lauw, "Cornac: A Comparative Framework for Multimodal Recommender Systems",
# JMLR 2020: the first example in its README. Cornac excludes only the training items that a user
# liked. It also leaves the few cold items out of the ranking, where here they stay in.
title: Cornac (Salah et al. 2020)
seeds: [0, 1, 2]

datasets:
  ml-100k:
    use: table
    with:
      path:  # GroupLens's u.data, under a header line
        url: https://raw.githubusercontent.com/RUCAIBox/RecBole/7b02be5ec80a88310f2d04a27a82adfcbb5dc211/dataset/ml-100k/ml-100k.inter
        sha256: 4edb74e2a81178c2ba9ff381495f754f996c4aea351b1272ca36b43da0935eff
        folder: ml-100k
      user: user_id:token
      item: item_id:token
      rating: rating:float
      time: null
    split: {use: random, with: {test: 0.2, draw: rows, seed: 123, validation: false}}

groups:
  biased-mf:
    - {use: mf, label: MF, with: {dim: 10, epochs: 25, lr: 0.01, l2: 0.02, init_std: 0.01}}

experiments:
  ratings:
    datasets: [ml-100k]
    task: rating
    drop_targets: [cold-items, cold-users]
    models: [biased-mf]
    metrics: [mae-per-user, rmse-per-user]
    published:
      - source: Salah et al. 2020
        file: published/salah-2020-ratings.csv
        margin: 0.005
        rows: [MF]
        same_test: true

  rankings:
    datasets: [ml-100k]
    task: top-n
    relevant: 4
    exclude: liked
    drop_targets: [cold-items, cold-users]
    models:
      - biased-mf
      - use: bpr
        label: BPR
        with: {dim: 10, epochs: 200, negatives: 1, lr: 0.001, l2: 0.01, item_bias: true}
    metrics: [auc, map, ndcg@10, precision@10, recall@10]
    published:
      - source: Salah et al. 2020
        file: published/salah-2020-rankings.csv
        margin: 0.005
        rows: [MF, BPR]
        same_test: true

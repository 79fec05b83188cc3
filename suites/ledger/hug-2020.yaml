# Hug, "Surprise: A Python library for recommender systems", JOSS 2020: the benchmark in its README.
# The library's defaults, on five folds of the rows shuffled with seed 0.
title: Surprise (Hug 2020)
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
    split: {use: folds, with: {k: 5, draw: rows, seed: 0, validation: false}}

experiments:
  ratings:
    datasets: [ml-100k]
    task: rating
    models:
      - {use: biases, label: Baseline, with: {l2_users: 15, l2_items: 10, epochs: 10}}
      - {use: user-knn, label: k-NN, with: {k: 40, agreement: msd, shrink: 0, centre: none}}
      - {use: user-knn, label: Centered k-NN, with: {k: 40, agreement: msd, shrink: 0, centre: mean}}
      - {use: user-knn, label: k-NN Baseline, with: {k: 40, agreement: msd, shrink: 0, centre: biases}}
      - {use: mf, label: SVD, with: {recipe: published}}
      - {use: svdpp, label: SVD++, with: {recipe: published}}
      - {use: nmf, label: NMF, with: {recipe: published}}
    metrics: [rmse, mae]
    published:
      - source: Hug 2020
        file: published/hug-2020.csv
        margin: 0.002
        rows: [Baseline, k-NN, Centered k-NN, k-NN Baseline]
        causes:
          - model: k-NN
            reason: >-
              for a cold item we predict the user's mean, and Surprise the overall one, which gives
              0.9797 and 0.7736. The RMSE is printed with two digits
          - {model: Centered k-NN, reason: "as for k-NN; the overall mean gives 0.9511 and 0.7495"}
      - source: Hug 2020
        file: published/hug-2020-random-start.csv
        margin: 0.005
        rows: [SVD, SVD++, NMF]

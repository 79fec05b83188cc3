title: Textbook recommenders on MovieLens 100k
seeds: [0, 1, 2]

datasets:
  ml-100k: {use: movielens, split: {use: folds}}
  ml-100k-once: {use: movielens, split: {use: random}}

experiments:
  ratings:
    title: Predicting ratings, by five-fold cross-validation
    datasets: [ml-100k]
    task: rating
    models:
      - global-mean
      - user-mean
      - item-mean
      - biases
      - user-knn
      - item-knn
      - tfidf
      - mf
      - {use: mf, label: mf-als, with: {solver: als, l2: 0.12, patience: 2}}
      - nmf
      - svdpp
      - svdpp-integrated
      - {use: hybrid, with: {models: [mf, tfidf]}}
    metrics: [rmse, mae]
    published: [{source: the library Surprise, file: published/surprise-ml-100k.csv}]
    # Each may be 0.01 worse than Surprise's, or better.
    expect:
      - {model: biases, metric: rmse, at_most: 0.954}
      - {model: mf, metric: rmse, at_most: 0.944}
      - {model: svdpp, metric: rmse, at_most: 0.929}

  top-n:
    title: Recommending films that the user will rate 4 or more
    datasets: [ml-100k-once]
    task: top-n
    exclude: history
    relevant: 4
    models: [top, item-knn, tfidf, mf, bpr, {use: ease, with: {l2: 300}}, random]
    metrics: [precision@10, recall@10, ndcg@10, coverage@10]

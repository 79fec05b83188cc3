# Uses each library that harness depends on, in little time.
datasets:
  log: {use: table, with: {path: log.csv}, split: last-item}
  rated: {use: simulated, with: {users: 100, items: 50, ratings: true}, split: random}
experiments:
  ranking:
    datasets: [log]
    task: next-item
    models: [top, {use: cooccurrence, tune: {trials: 2}}, {use: fpmc, with: {epochs: 2}}]
    metrics: [ndcg@10, diversity@5]
    figure: [model, epoch]
  rating:
    datasets: [rated]
    task: rating
    models: [item-mean, tfidf]
    metrics: [roc-auc]

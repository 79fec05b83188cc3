# The same models on the same data, under four protocols. Compare the order of the rows' figures:
# sampled candidates flatter every model and can reorder them, and leaving the last item out lets
# a model train on events that are later than the one that it predicts.
title: How the protocol moves the order of models
seeds: [0, 1, 2]

datasets:
  last-item: {use: cellphones, split: last-item}
  time-cut: {use: cellphones, split: {use: time, with: {last_days: 90}}}

experiments:
  all-items:
    title: Against all items
    datasets: [last-item, time-cut]
    task: next-item
    exclude: history
    models: [top, trending, sequential-rules, item-knn, bpr, transrec, sasrec]
    metrics: [hit@10, ndcg@10]
  sampled:
    like: all-items
    title: Against 100 uniformly sampled items
    candidates: {sample: 100, by: uniform}

# The data of Li et al. (2023). Every user's last basket is the target, and nothing is excluded.
title: Next basket on Ta-Feng
seeds: [0, 1, 2]

datasets:
  tafeng-baskets: {use: tafeng-baskets, split: last-session}
  no-validation: {like: tafeng-baskets, split: {use: last-session, with: {validation: false}}}

experiments:
  counting:
    title: Counting, on all baskets but the last
    datasets: [no-validation]
    task: next-basket
    exclude: none
    models: [top, personal-top]
    metrics: [recall@10, recall@20, ndcg@10, hit@10]
    expect:
      - {model: top, metric: recall@10, value: 0.0803, within: 0.001}
      - {model: personal-top, metric: recall@10, value: 0.1351, within: 0.001}

  models:
    like: counting
    title: All models, with the basket before the last for validation
    datasets: [tafeng-baskets]
    models: [top, personal-top, cooccurrence, fpmc, hrm, shan, das]
    expect: []

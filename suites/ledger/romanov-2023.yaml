# Romanov, Lashinin, Ananyeva and Kolesnikov, "Time-Aware Item Weighting for the Next Basket
# Recommendations", RecSys 2023: the outputs of its notebooks. In its code the two counting models
# read the validation basket, and the two neighbour models do not.
title: Romanov et al. 2023

datasets:
  tafeng:
    use: tafeng
    prepare:
      - sessions: day
      - min_counts: {user_sessions: 5, item_events: 10}
      - max_user_rate: 2
      - min_user_sessions: 2
    split: {use: last-session, with: {validation: false}}
    published: {source: Romanov et al. 2023, users: 7358, items: 11202, events: 368951}
  tafeng-with-a-gap:
    like: tafeng
    split: {with: {skip: 1}}

experiments:
  counting:
    datasets: [tafeng]
    task: next-basket
    exclude: none
    models:
      - {use: top, label: TopPopular}
      # The authors leave equal counts to torch.topk, which has no rule for them.
      - {use: personal-top, label: TopPersonal, with: {ties: random}}
    metrics: [precision@10, recall@10, ndcg-all@10]
    published:
      - source: Romanov et al. 2023
        file: published/romanov-2023-popularity.csv
        margin: 0.002
      - source: Romanov et al. 2023
        file: published/romanov-2023.csv
        margin: 10%

  neighbours:
    like: counting
    datasets: [tafeng-with-a-gap]
    models:
      - use: tifu-knn
        with: {recipe: published, groups: 10, basket_decay: 1, group_decay: 1, k: 425, alpha: 0.4}
      - {use: up-cf, label: UP-CF@r, with: {recipe: published}}
    published:
      - source: Romanov et al. 2023
        file: published/romanov-2023.csv
        margin: 10%

# Li, Jullien, Ariannezhad and de Rijke, "A Next Basket Recommendation Reality Check", TOIS 2023,
# table 4, as a third party quotes it. The users are split 72 / 8 / 20 with no seed, so the paper's
# test users cannot be drawn again.
title: Li et al. 2023

datasets:
  tafeng-nbr:
    use: tafeng-baskets
    split: {use: held-out-users, with: {users: 0.2, unit: session, order: time, at_most: 1}}

experiments:
  next-basket:
    datasets: [tafeng-nbr]
    task: next-basket
    exclude: none
    models:
      - {use: personal-top, label: GP-TopFreq}
      - {use: tifu-knn, with: {recipe: published}}
    metrics: [recall@10]
    published:
      - source: Li et al. 2023 (secondary)
        file: published/li-2023.csv
        margin: 0.008
        causes:
          - model: GP-TopFreq
            reason: >-
              it depends on the order of equal counts, which ours is by popularity. A random order
              gives 0.1111

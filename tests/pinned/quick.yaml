# The project's own regression suite. After a change that should move these figures, run
# `harness pin tests/pinned/quick.yaml`. Five seeds make the test keen on other machines.
seeds: [0, 1, 2, 3, 4]
datasets:
  sessions: {use: simulated, with: {users: 150, items: 100}, split: last-session}
  reviews: {use: simulated, with: {users: 150, items: 100, ratings: true}, split: random}
experiments:
  ranking:
    datasets: [sessions]
    task: session-completion
    models: [top, personal-top, cooccurrence, {use: shan, with: {dim: 16, epochs: 3}}]
    metrics: [recall@10, auc]
    expect:
      - {model: shan, metric: auc, beats: top, significant: true}
  rating:
    datasets: [reviews]
    task: rating
    models: [biases, mf, apar]
    metrics: [rmse]
    expect:
      - {model: mf, metric: rmse, beats: biases}

# Chapter 7 of Yakhchi (2020). Each experiment is named after its table or figure.
# `demo` needs no network. The others need Gowalla (downloaded) and Tmall (behind a login);
# chapter7-open.yaml runs them on editions that anyone can download.
title: "Yakhchi 2020, chapter 7: CAN"

groups:
  thesis: [can, means, shan, narm, gru4rec, hrm, fpmc, caser, fossil, bpr, top]
  # Not in the thesis. Counting often beats neural models, so the main tables carry these.
  plain:
    - personal-top
    - cooccurrence
    - session-knn
    # EASE is dense in items. In a larger catalogue it models the 12,000 most popular.
    - {use: ease, with: {max_items: 12000}}
    - hybrid

datasets:
  # The chapter tests on sessions of the last week, and does not say what share of them. Here half
  # are test data, and the other half validation data. Each dataset is prepared by its plugin's
  # recipe, which is the thesis's (see `harness describe gowalla`).
  gowalla:
    use: gowalla
    split: {use: recent-sessions, with: {days: 7, share: 0.5}}
  tmall: {like: gowalla, use: tmall}
  completejourney: {like: gowalla, use: completejourney}

experiments:
  demo:
    title: CAN and its baselines, on demo data
    datasets: [completejourney]
    task: session-completion
    exclude: context
    models: [thesis, plain]
    metrics: [recall@5, recall@10, recall@20, precision@5, precision@10, precision@20, auc]

  # With one target, precision@k is recall@k / k. The thesis prints precisions above 1 / k.

  table-7.8:
    like: demo
    title: "Table 7.8: all models"
    datasets: [tmall]
    published:
      - source: "Yakhchi 2020, table 7.8"
        file: published/yakhchi-2020-table-7.8.csv

  table-7.9:
    like: demo
    title: "Table 7.9: all models"
    datasets: [gowalla]
    published:
      - source: "Yakhchi 2020, table 7.9"
        file: published/yakhchi-2020-table-7.9.csv

  # Not in the thesis. Targets that the user has met before explain much of any model's accuracy.
  repeats:
    like: demo
    title: Repeated and new targets
    datasets: [tmall, gowalla]
    metrics: [recall@20]
    slices: [repeat, {by: history_length, at: [5, 20]}]

  # l2 is the thesis's lambda_uv, and l2_attention its lambda_a. Each counts against the sum of all
  # examples' losses, as printed, which makes these values small.
  table-7.1:
    like: demo
    title: "Table 7.1: regularisation"
    datasets: [tmall, gowalla]
    models: [{use: can, grid: {l2: [0.01, 0.001, 0.0001], l2_attention: [0, 1, 10, 50]}}]
    metrics: [recall@20]
    figure: {x: grid}
    published:
      - source: "Yakhchi 2020, table 7.1"
        file: published/yakhchi-2020-table-7.1.csv

  # CAN-S and CAN-L are slices of one model's test set. The thesis leaves sessions of three items in
  # neither; here they are short. Table 7.4 is the caption of tables 7.2 and 7.3 together.
  table-7.2:
    like: demo
    title: "Table 7.2: session length"
    datasets: [tmall]
    models: [can]
    metrics: [auc, recall@20, precision@20]
    slices: [{by: session_length, at: [3]}]
    published:
      - source: "Yakhchi 2020, table 7.2"
        file: published/yakhchi-2020-table-7.2.csv
        protocol: {split: it may have trained a model for each length}

  table-7.3:
    like: table-7.2
    title: "Table 7.3: session length"
    datasets: [gowalla]
    published:
      - source: "Yakhchi 2020, table 7.3"
        file: published/yakhchi-2020-table-7.3.csv
        protocol: {split: it may have trained a model for each length}

  table-7.4:
    like: table-7.2
    title: "Table 7.4: tables 7.2 and 7.3"
    datasets: [tmall, gowalla]
    published: []  # they are shown with the two tables

  # Table 7.7 is the caption of tables 7.5 and 7.6 together.
  table-7.5:
    like: demo
    title: "Table 7.5: modules"
    datasets: [tmall]
    models:
      - {use: can, label: can-puren, with: {preference: false}}
      - {use: can, label: can-preen, with: {purpose: false}}
      - can
    metrics: [auc, recall@20, precision@20]
    published:
      - source: "Yakhchi 2020, table 7.5"
        file: published/yakhchi-2020-table-7.5.csv

  table-7.6:
    like: table-7.5
    title: "Table 7.6: modules"
    datasets: [gowalla]
    published:
      - source: "Yakhchi 2020, table 7.6"
        file: published/yakhchi-2020-table-7.6.csv

  table-7.7:
    like: table-7.5
    title: "Table 7.7: tables 7.5 and 7.6"
    datasets: [tmall, gowalla]
    published: []  # they are shown with the two tables

  figure-7.2:
    like: table-7.7
    title: "Figure 7.2: the embedding's size"
    models: [{use: can, grid: {dim: [25, 50, 100, 150, 200]}}]
    figure: {x: dim}

  figure-7.3:
    like: table-7.7
    title: "Figure 7.3: attention"
    models: [{use: can, grid: {attention: [none, vanilla, personalised]}}]
    figure: {x: model}

  as-printed:
    like: table-7.7
    title: CAN with working defaults, and with the printed equations and settings
    models:
      - can
      - {use: can, label: can-literal, with: {literal: true}}
      - {use: can, label: can-published, with: {recipe: published}}
      - {use: can, label: can-published-literal, with: {recipe: published, literal: true}}
      - top
    metrics: [recall@20, ndcg@10, auc, coverage@20]

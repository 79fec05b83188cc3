# Chapter 6 of Yakhchi (2020). Each experiment is named after its table or figure.
# `demo` needs no network. The others need Gowalla (downloaded) and Tmall (behind a login);
# chapter6-open.yaml runs them on editions that anyone can download.
title: "Yakhchi 2020, chapter 6: DAS"

groups:
  thesis: [das, shan, hrm, fpmc, caser, fossil, bpr, top]
  # Not in the thesis. Counting often beats neural models, so the main tables carry these.
  plain: [personal-top, cooccurrence, random]

datasets:
  # The chapter says that it tests on a random 20% of the data, but the counts of its table 4.1 fit
  # SHAN's rule: 20% of the sessions of the last 30 days. That rule is used here. Each dataset is
  # prepared by its plugin's recipe, which is the thesis's (see `harness describe gowalla`).
  gowalla:
    use: gowalla
    split: {use: recent-sessions, with: {days: 30, share: 0.2}}
    published:
      source: Table 4.1
      users: 15254
      items: 13052
      session_length: 2.99
      training_sessions: 128115
      test_queries: 3611
  tmall:
    like: gowalla
    use: tmall
    published:
      source: Table 4.1
      users: 20716
      items: 25143
      session_length: 2.81
      training_sessions: 71998
      test_queries: 3565
  tmall-disordered: {like: tmall, prepare: [default, shuffle_sessions]}
  completejourney: {like: gowalla, use: completejourney}

experiments:
  demo:
    title: DAS and its baselines, on demo data
    datasets: [completejourney]
    task: session-completion
    exclude: context
    models: [thesis, plain]
    metrics: [recall@5, recall@20, precision@20, ndcg@10, mrr, auc]

  # With one target, precision@k is recall@k / k. The thesis prints precisions above 1 / k.
  table-6.1:
    like: demo
    title: "Table 6.1: precision, with recall and AUC"
    datasets: [gowalla, tmall]
    metrics: [precision@1, precision@5, precision@10, recall@5, recall@10, recall@20, recall@50, auc]
    published:
      - source: "Yakhchi 2020, table 6.1"
        file: published/yakhchi-2020-table-6.1.csv

  figure-6.2:
    like: demo
    title: "Figure 6.2: AUC"
    datasets: [gowalla, tmall]
    metrics: [auc]
    figure: [{x: model}, {x: epoch}, {x: seconds}]

  figure-6.3:
    like: demo
    title: "Figure 6.3: recall at each cut-off"
    datasets: [gowalla, tmall]
    metrics: [recall@5, recall@10, recall@20, recall@40, recall@60, recall@80, recall@100]
    figure: {x: k}

  figure-6.4:
    like: demo
    title: "Figure 6.4: the number of context items"
    datasets: [gowalla]
    models: [das, shan]
    metrics: [recall@10, precision@10]
    slices: [{by: context_length, at: [1, 2, 3, 4, 5]}]
    figure: {x: context_length}

  # MCAN is taken before the context is excluded. A random ranking scores almost 1.
  figure-6.5:
    like: demo
    title: "Figure 6.5: novelty"
    datasets: [gowalla, tmall]
    metrics: [mcan@5, mcan@10, mcan@20, mcan-history@10, recall@10]
    figure: {x: k}

  # Both datasets have the same test sessions and targets. Most of these models read a session as a
  # set, and Tmall's times are whole days, so a difference here is no more than training noise.
  table-6.2:
    like: demo
    title: "Table 6.2: disordered sessions"
    datasets: [tmall, tmall-disordered]
    models: [thesis]
    metrics: [auc, recall@10, precision@10]
    published:
      - source: "Yakhchi 2020, table 6.2"
        file: published/yakhchi-2020-table-6.2.csv

  # Table 6.5 is the caption of tables 6.3 and 6.4 together.
  table-6.3:
    like: demo
    title: "Table 6.3: long- and short-term preference"
    datasets: [tmall]
    models:
      - {use: das, label: das-long, with: {short_term: false}}
      - {use: das, label: das-short, with: {long_term: false}}
      - das
    metrics: [auc, recall@20]
    published:
      - source: "Yakhchi 2020, table 6.3"
        file: published/yakhchi-2020-table-6.3.csv

  table-6.4:
    like: table-6.3
    title: "Table 6.4: long- and short-term preference"
    datasets: [gowalla]
    published:
      - source: "Yakhchi 2020, table 6.4"
        file: published/yakhchi-2020-table-6.4.csv

  table-6.5:
    like: table-6.3
    title: "Table 6.5: tables 6.3 and 6.4"
    datasets: [tmall, gowalla]
    published: []  # they are shown with the two tables

  # l2 is the thesis's lambda_uv, and l2_attention its lambda_a. Each counts against the sum of all
  # examples' losses, as printed, which makes these values small. Table 6.8 is both tables' caption.
  table-6.6:
    like: demo
    title: "Table 6.6: regularisation"
    datasets: [tmall]
    models: [{use: das, grid: {l2: [0.01, 0.001, 0.0001], l2_attention: [0, 1, 10, 50]}}]
    metrics: [recall@20]
    figure: {x: grid}
    published:
      - source: "Yakhchi 2020, table 6.6"
        file: published/yakhchi-2020-table-6.6.csv

  table-6.7:
    like: table-6.6
    title: "Table 6.7: regularisation"
    datasets: [gowalla]
    published:
      - source: "Yakhchi 2020, table 6.7"
        file: published/yakhchi-2020-table-6.7.csv

  table-6.8:
    like: table-6.6
    title: "Table 6.8: tables 6.6 and 6.7"
    datasets: [tmall, gowalla]
    published: []  # they are shown with the two tables

  as-printed:
    like: demo
    title: DAS with working defaults, and with the printed equations and settings
    datasets: [gowalla, tmall]
    models:
      - das
      - {use: das, label: das-published, with: {recipe: published}}
      - top
    metrics: [recall@20, ndcg@10, auc, coverage@20]

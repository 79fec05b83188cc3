# The experiments of the HierTrans slides (Zhang, He, Wang and Caverlee 2020). They give no setting
# or protocol, so this is the usual one: 5-core data, and each user's last event held out.
# `demo` needs no network. The others need each category's metadata, which is fetched by hand.
title: HierTrans (a reconstruction)

groups:
  baselines: [transrec, transe, transfm, bpr, gru4rec, caser, sasrec]
  plain: [sequential-rules, top]

datasets:
  phones:
    use: amazon
    with: {category: Cell_Phones_and_Accessories, metadata: true, text: false}
    split: last-item
  electronics: {like: phones, with: {category: Electronics}}
  home: {like: phones, with: {category: Home_and_Kitchen}}
  # Amazon's lists of related items summarise the test period too, so they can leak targets.
  phones-undated: {like: phones, undated: true}
  electronics-undated: {like: electronics, undated: true}
  home-undated: {like: home, undated: true}
  simulated:
    use: simulated
    with: {users: 2000, items: 3000, categories: 30, sessions: false, follows: 0.7, repeats: 0}
    split: last-item

experiments:
  demo:
    title: HierTrans and its baselines, where one category follows another
    datasets: [simulated]
    task: next-item
    exclude: history
    models: [hiertrans, baselines, plain]
    metrics: [recall@10, recall@50, ndcg@10]

  comparison: {like: demo, title: All models, datasets: [electronics, phones, home]}

  ablations:
    like: comparison
    title: Ablations, with relations from training events
    models:
      - hiertrans
      - {use: hiertrans, label: item-level, with: {graph: item}}
      - {use: hiertrans, label: fixed-translation, with: {adaptive: false}}
      - {use: hiertrans, label: fixed-single-head, with: {adaptive: false, length: 1}}
      - {use: hiertrans, label: no-graph, with: {graph: none}}
      - transrec

  ablations-undated:
    like: demo
    title: Ablations, with Amazon's undated relations
    datasets: [electronics-undated, phones-undated, home-undated]
    models:
      - {use: hiertrans, with: {relations: given}}
      - {use: hiertrans, label: item-level, with: {relations: given, graph: item}}
      - {use: hiertrans, label: fixed-translation, with: {relations: given, adaptive: false}}
      - use: hiertrans
        label: fixed-single-head
        with: {relations: given, adaptive: false, length: 1}
      - transe

# Zhu et al., "BARS: Towards Open Benchmarking for Recommender Systems", SIGIR 2022: its leaderboard
# for Gowalla, on the files of LightGCN (He et al. 2020). There is no validation set.
title: BARS (Zhu et al. 2022)

datasets:
  gowalla-lightgcn:
    use: sequences
    with:
      path:
        # We have this file's pairs but not its bytes, so it is fetched by hand. With the step
        # ignore_order, the baseline holds it to those pairs.
        - url: https://raw.githubusercontent.com/gusye1234/LightGCN-PyTorch/947ca2b3b1d2d3545b114145710cb06c4e57b3d2/data/gowalla/train.txt
          sha256: null
          folder: gowalla-lightgcn
        - url: https://raw.githubusercontent.com/gusye1234/LightGCN-PyTorch/947ca2b3b1d2d3545b114145710cb06c4e57b3d2/data/gowalla/test.txt
          sha256: 099a2a73924e4b754dc6efd730d764f492321b53c38eb93298850c83acf57be3
          folder: gowalla-lightgcn
    prepare: [ignore_order]
    split: {use: given, with: {validation: false}}
    published: {source: He et al. 2020, users: 29858, items: 40981, events: 1027370}

experiments:
  gowalla:
    datasets: [gowalla-lightgcn]
    task: top-n
    exclude: history
    models:
      - {use: item-knn, label: ItemCF, with: {recipe: published, k: 100, shrink: 0, average: true}}
      - {use: slim, with: {recipe: published}}
    metrics: [recall@20, recall@50, ndcg@20, ndcg@50, hit@20, hit@50]
    published:
      - {source: Zhu et al. 2022, file: published/zhu-2022-itemcf.csv, margin: 0.002}
      - {source: Zhu et al. 2022, file: published/zhu-2022.csv, margin: 10%}
      - {source: Zhu et al. 2022 (secondary), file: published/zhu-2022-secondary.csv}

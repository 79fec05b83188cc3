# Ferrari Dacrema, Boglio, Cremonesi and Jannach, "A Troubling Analysis of Reproducibility and
# Progress in Recommender Systems Research", TOIS 2021. The numbers and the tuned settings are those
# of its appendix (tables 32, 16 and 18), on splits that other papers shipped. The paper shows that
# the MovieLens split is not random: it tests code, and says nothing about models.
title: Ferrari Dacrema et al. 2021
seeds: [0, 1, 2]

datasets:
  ml1m-spectralcf:
    use: sequences
    with:
      path:
        - url: https://raw.githubusercontent.com/MaurizioFD/RecSys2019_DeepLearning_Evaluation/f5618c65573c5b220713775bdd56971663de9828/Conferences/RecSys/SpectralCF_github/data/ml-1m/train_users.dat
          sha256: ee6cf59160f3cde155416941ac42890f79accd9cf7f1ac5496ee194db49687bb
          folder: ml1m-spectralcf
        - url: https://raw.githubusercontent.com/MaurizioFD/RecSys2019_DeepLearning_Evaluation/f5618c65573c5b220713775bdd56971663de9828/Conferences/RecSys/SpectralCF_github/data/ml-1m/test_users.dat
          sha256: b114c7c87a94462399b02e4f59f05e91b690a9091adea83dd8efcfd3e03b67ee
          folder: ml1m-spectralcf
    split: {use: given, with: {validation: false}}
  citeulike-a-p10:
    like: ml1m-spectralcf
    with:
      first: count
      path:
        - url: https://raw.githubusercontent.com/MaurizioFD/RecSys2019_DeepLearning_Evaluation/f5618c65573c5b220713775bdd56971663de9828/Conferences/KDD/CollaborativeVAE_github/data/citeulike-a/cf-train-10-users.dat
          sha256: d743cc216f1383e40767b5979ceae736009bf30835d49334ecfbdd692622c28f
          folder: citeulike-a-p10
        - url: https://raw.githubusercontent.com/MaurizioFD/RecSys2019_DeepLearning_Evaluation/f5618c65573c5b220713775bdd56971663de9828/Conferences/KDD/CollaborativeVAE_github/data/citeulike-a/cf-test-10-users.dat
          sha256: 204a51f7496fb1234e2b7acbc52084043fe1f784e070e16d254945abd2482d39
          folder: citeulike-a-p10
  citeulike-t-p10:
    like: citeulike-a-p10
    with:
      path:
        - url: https://raw.githubusercontent.com/MaurizioFD/RecSys2019_DeepLearning_Evaluation/f5618c65573c5b220713775bdd56971663de9828/Conferences/KDD/CollaborativeVAE_github/data/citeulike-t/cf-train-10-users.dat
          sha256: 5c459068b822f9889909e784592d2f3d1a387c7cac1a8dd919afc526c32dfdc7
          folder: citeulike-t-p10
        - url: https://raw.githubusercontent.com/MaurizioFD/RecSys2019_DeepLearning_Evaluation/f5618c65573c5b220713775bdd56971663de9828/Conferences/KDD/CollaborativeVAE_github/data/citeulike-t/cf-test-10-users.dat
          sha256: bbe490d0ef560c59e74416160c053c4ce90788d1b6e76f650a78131a2c7f9249
          folder: citeulike-t-p10

experiments:
  ml1m-spectralcf:
    datasets: [ml1m-spectralcf]
    task: top-n
    exclude: history
    metrics: [recall@20, map-min@20, recall@100, map-min@100]
    published:
      - source: Ferrari Dacrema et al. 2021
        file: published/ferrari-dacrema-2021.csv
        margin: 0.002
        causes:
          - model: UserKNN cosine
            reason: >-
              we sum the neighbours' TF-IDF rows, as the authors' training code does. Their binary
              rows give recalls of 0.0909 and 0.2877, and a model that the authors' code saves
              keeps only its similarities
          - model: UserKNN asymmetric
            reason: as for UserKNN cosine; binary rows give recalls of 0.0981 and 0.2944
          - model: SLIM ElasticNet
            reason: >-
              the authors' code drops each item's smallest weight, even where it has fewer than k.
              Doing so on citeulike-a-p10 gives recalls of 0.0870, 0.1281 and 0.2121
      # The authors' iALS and SVD solver both start at random.
      - source: Ferrari Dacrema et al. 2021
        file: published/ferrari-dacrema-2021-random-start.csv
        margin: 0.005
    models:
      - {use: top, label: TopPopular}
      - {use: user-knn, label: UserKNN cosine, with: {recipe: published, k: 365, shrink: 0, weighting: tfidf}}
      - {use: user-knn, label: UserKNN jaccard, with: {recipe: published, similarity: jaccard, k: 337, shrink: 0}}
      - {use: user-knn, label: UserKNN asymmetric, with: {recipe: published, similarity: asymmetric, k: 369, shrink: 134, asymmetry: 0.6047, weighting: tfidf}}
      - {use: item-knn, label: ItemKNN cosine, with: {recipe: published, k: 615, shrink: 0, weighting: tfidf}}
      - {use: item-knn, label: ItemKNN jaccard, with: {recipe: published, similarity: jaccard, k: 135, shrink: 0}}
      - {use: item-knn, label: ItemKNN asymmetric, with: {recipe: published, similarity: asymmetric, k: 1000, shrink: 0, asymmetry: 0.0466, weighting: tfidf}}
      - {use: rp3beta, label: P3alpha, with: {recipe: published, k: 332, alpha: 1.0075, beta: 0, normalise: true}}
      - {use: rp3beta, label: RP3beta, with: {recipe: published, k: 537, alpha: 0.7551, beta: 0.5412, normalise: false}}
      - {use: ease, label: EASE, with: {recipe: published, l2: 292}}
      - {use: slim, label: SLIM ElasticNet, with: {recipe: published, k: 747, l1_ratio: 7.37e-5, alpha: 0.0371}}
      - {use: puresvd, label: PureSVD, with: {recipe: published, dim: 15}}
      - {use: ials, label: iALS, with: {recipe: published, dim: 22, scaling: log, alpha: 1.7077, eps: 0.001, l2: 1e-5, epochs: 75}}

  citeulike-a-p10:
    like: ml1m-spectralcf
    datasets: [citeulike-a-p10]
    metrics: [recall@50, recall@100, recall@300]
    models:
      - {use: top, label: TopPopular}
      - {use: user-knn, label: UserKNN cosine, with: {recipe: published, k: 455, shrink: 490, weighting: tfidf, normalise: false}}
      - {use: user-knn, label: UserKNN jaccard, with: {recipe: published, similarity: jaccard, k: 348, shrink: 1000}}
      - {use: user-knn, label: UserKNN asymmetric, with: {recipe: published, similarity: asymmetric, k: 483, shrink: 1000, asymmetry: 2}}
      - {use: item-knn, label: ItemKNN cosine, with: {recipe: published, k: 423, shrink: 936, weighting: tfidf}}
      - {use: item-knn, label: ItemKNN jaccard, with: {recipe: published, similarity: jaccard, k: 612, shrink: 93}}
      - {use: item-knn, label: ItemKNN asymmetric, with: {recipe: published, similarity: asymmetric, k: 900, shrink: 1000, asymmetry: 0, weighting: tfidf}}
      - {use: rp3beta, label: P3alpha, with: {recipe: published, k: 662, alpha: 0.5112, beta: 0, normalise: false}}
      - {use: rp3beta, label: RP3beta, with: {recipe: published, k: 710, alpha: 0, beta: 0, normalise: true}}
      - {use: ease, label: EASE, with: {recipe: published, l2: 9.94e6}}
      - {use: slim, label: SLIM ElasticNet, with: {recipe: published, k: 450, l1_ratio: 2.51e-4, alpha: 0.0179}}
      - {use: puresvd, label: PureSVD, with: {recipe: published, dim: 350}}
      - {use: ials, label: iALS, with: {recipe: published, dim: 50, scaling: log, alpha: 50, eps: 0.001, l2: 1e-5, epochs: 60}}

  citeulike-t-p10:
    like: citeulike-a-p10
    datasets: [citeulike-t-p10]
    models:
      - {use: top, label: TopPopular}
      - {use: user-knn, label: UserKNN cosine, with: {recipe: published, k: 347, shrink: 1000}}
      - {use: user-knn, label: UserKNN jaccard, with: {recipe: published, similarity: jaccard, k: 327, shrink: 1000}}
      - {use: user-knn, label: UserKNN asymmetric, with: {recipe: published, similarity: asymmetric, k: 777, shrink: 314, asymmetry: 1.9573}}
      - {use: item-knn, label: ItemKNN cosine, with: {recipe: published, k: 419, shrink: 235, weighting: tfidf, normalise: false}}
      - {use: item-knn, label: ItemKNN jaccard, with: {recipe: published, similarity: jaccard, k: 754, shrink: 378}}
      - {use: item-knn, label: ItemKNN asymmetric, with: {recipe: published, similarity: asymmetric, k: 1000, shrink: 0, asymmetry: 0}}
      - {use: rp3beta, label: P3alpha, with: {recipe: published, k: 961, alpha: 0.3851, beta: 0, normalise: false}}
      - {use: rp3beta, label: RP3beta, with: {recipe: published, k: 1000, alpha: 0.8688, beta: 0, normalise: true}}
      - {use: ease, label: EASE, with: {recipe: published, l2: 111}}
      - {use: slim, label: SLIM ElasticNet, with: {recipe: published, k: 949, l1_ratio: 3.61e-5, alpha: 1}}
      - {use: puresvd, label: PureSVD, with: {recipe: published, dim: 350}}
      - {use: ials, label: iALS, with: {recipe: published, dim: 49, scaling: log, alpha: 50, eps: 0.0032, l2: 0.01, epochs: 105}}

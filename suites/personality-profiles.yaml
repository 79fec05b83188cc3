# The questions of Alharthi (2015), whose own data is not public. South Tyrol is small, so expect
# wide spreads. Its domains are its categories; 1 and 4 are the two largest.
title: Item personality profiles
seeds: [0, 1, 2]

groups:
  profiles:
    - ipp-average
    - ipp-proportion
    - {use: ipp-proportion, label: ipp-proportion-shuffled, with: {shuffled: true}}
  rivals:
    - item-knn
    - content-svm
    - {use: content-svm, label: content-svm-profiles, with: {profiles: true}}
    - user-mean
    - biases

datasets:
  south-tyrol:
    use: south-tyrol
    prepare: [with_traits]
    split: {use: folds}
  category-1: {like: south-tyrol, prepare: [with_traits, domains: ["1"]]}
  category-4: {like: south-tyrol, prepare: [with_traits, domains: ["4"]]}
  into-category-1: {like: south-tyrol, split: {use: held-out-domain, with: {domain: "1"}}}
  into-category-4: {like: south-tyrol, split: {use: held-out-domain, with: {domain: "4"}}}
  half-the-users: {like: south-tyrol, prepare: [with_traits, sample_users: 0.5]}
  quarter-of-the-users: {like: south-tyrol, prepare: [with_traits, sample_users: 0.25]}
  simulated:
    use: simulated
    with: {ratings: true, questionnaire: true, domains: 2}
    split: {use: random}

experiments:
  demo:
    title: Profiles and their rivals, on simulated ratings with personality planted in them
    datasets: [simulated]
    task: rating
    relevant: 4
    models: [profiles, rivals]
    metrics: [roc-auc, mae]
  within-a-domain: {like: demo, title: Within a domain, datasets: [category-1, category-4]}
  across-domains: {like: demo, title: Across domains, datasets: [into-category-1, into-category-4]}
  fewer-users:
    like: demo
    title: With fewer users
    datasets: [south-tyrol, half-the-users, quarter-of-the-users]

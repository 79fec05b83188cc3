# Chapter 5 of Yakhchi (2020). Each experiment is named after its table or figure.
# `demo` needs no network. The others download Amazon's Instant Video reviews.
title: "Yakhchi 2020, chapter 5: APAR"

groups:
  thesis: [apar, twin, ctr, svdpp, user-mean, item-mean, hu, random]
  # Not in the thesis, but for svdpp-integrated, which is what its eq. 4.10 prints.
  plain: [svdpp-integrated, biases, global-mean]
  controls:
    - apar
    - {use: apar, label: apar-shuffled, with: {shuffled: true}}
    - {use: apar, label: apar-one-type, with: {types: one}}
    - {use: apar, label: apar-no-knowledge, with: {knowledge: false}}
    - {use: apar, label: apar-no-penalty, with: {peer_penalty: 0}}
    - {use: apar, label: apar-no-peers, with: {gamma: 1, peer_penalty: 0}}

datasets:
  # The chapter keeps users with more than three reviews. It speaks of five-fold cross-validation,
  # which would fix training at 80%; its table has four shares, so each is five random splits here.
  video:
    use: amazon
    with: {category: Amazon_Instant_Video}
    prepare: [min_user_events: 4]
    split: {use: folds}
  video-shares:
    like: video
    split: {use: random, with: {repeats: 5}, grid: {test: [0.4, 0.3, 0.2, 0.1]}}
  video-sparse:
    like: video
    split: {use: dsw-n-fci, with: {users: 500, repeats: 5}, grid: {degree: [0.2, 0.4, 0.6, 0.8]}}
  simulated:
    use: simulated
    with: {ratings: true}
    split: {use: random}

experiments:
  demo:
    title: APAR and its baselines, on simulated reviews with personality planted in them
    datasets: [simulated]
    task: rating
    models: [thesis, {use: apar, label: apar-shuffled, with: {shuffled: true}}, plain]
    metrics: [mae, rmse]

  table-5.3:
    like: demo
    title: "Table 5.3: 60 to 90% training"
    datasets: [video-shares]
    models: [thesis, plain]
    published:
      - source: "Yakhchi 2020, table 5.3"
        file: published/yakhchi-2020-table-5.3.csv
        scale: [0, 5]  # as its section 5.1.1 has it
        protocol: {data: an unstated sample of 2000 users}

  figure-5.2:
    like: demo
    title: "Figure 5.2: the personality penalty, by MAE"
    datasets: [video]
    models: [{use: apar, grid: {peer_penalty: [0.01, 0.1, 0.3, 0.5, 0.7, 0.9]}}]
    metrics: [mae]
    figure: {x: peer_penalty}
  figure-5.3: {like: figure-5.2, title: "Figure 5.3: the personality penalty, by RMSE", metrics: [rmse]}

  figure-5.4:
    like: demo
    title: "Figure 5.4: users with no item in common, by MAE"
    datasets: [video-sparse]
    models: [apar, twin, ctr, svdpp, user-mean, item-mean, hu, biases, global-mean]
    metrics: [mae]
    figure: {x: degree}
  figure-5.5: {like: figure-5.4, title: "Figure 5.5: users with no item in common, by RMSE", metrics: [rmse]}

  # Pooling over any group of users shrinks estimates. Only a gain over apar-shuffled is evidence
  # that personality helps.
  personality:
    like: demo
    title: APAR against its controls
    datasets: [video]
    models: [controls, biases]

  as-printed:
    like: personality
    title: APAR with working defaults, and with the printed equations and settings
    models:
      - apar
      - {use: apar, label: apar-published, with: {recipe: published}}
      - use: apar
        label: apar-published-literal
        with: {recipe: published, sum_peers: true, unweighted_penalty: true}
      - global-mean

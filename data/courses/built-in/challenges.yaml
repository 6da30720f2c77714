# Browsers and stored rooms know each item by its id, and each option by its position. Keep both.
title: Leak Lab

challenges:
  - id: scaler-first
    lesson: whose-numbers
    title: Tidy first, split later
    story: Someone scaled the whole table, then split it. The score looks fine. Is the test still clean?
    hint: A block learns from every row that reaches it. Which rows reach the scaler?
    recipe:
      dataset: penguins
      seed: 1
      steps: [{block: minmax_scaler}, {block: split, method: stratified, test_size: 0.3}, {block: knn}]

  - id: refit-on-test
    lesson: whose-numbers
    title: One island at a time
    story: New penguins come in island by island, and each boatload is scaled by itself.
    hint: The order is fine. Open the scaler and see what it does on test rows.
    recipe:
      dataset: penguins
      arrival: {mode: by_group}
      seed: 1
      steps:
        - {block: split, method: stratified, test_size: 0.3}
        - {block: standard_scaler, on_test: refit}
        - {block: knn}

  - id: select-first
    lesson: large-leaks
    title: A model made of noise
    story: The columns are random and the labels are coin flips. Yet this pipeline seems to predict them.
    hint: Select features reads the labels. Whose labels has it read?
    recipe:
      dataset: noise
      steps: [{block: select_k_best, k: 25}, {block: split}, {block: standard_scaler}, {block: logistic}]

  - id: unscaled-test
    lesson: fit-transform
    title: The forgotten line
    story: The training rows were scaled with care. Then the test rows went straight to the model.
    hint: Whatever is done to the training rows must be done to the test rows too. Open the scaler.
    recipe:
      dataset: cancer
      steps: [{block: split}, {block: minmax_scaler, on_test: skip}, {block: svm}]

  - id: scale-then-search
    lesson: part-of-the-model
    title: Scale once, then search
    story: The test rows are safe here. But the search holds rows back too, in folds.
    hint: Cross-validate is a boundary, like the split. Which blocks stand above it?
    recipe:
      dataset: cancer
      splits: 5
      steps:
        - {block: split}
        - {block: minmax_scaler}
        - {block: cross_validate, grid: {svm.C: [0.1, 1, 10]}}
        - {block: svm}

  - id: oversample-first
    lesson: everyday-pandas
    title: Copies on both sides
    story: Faults are rare, so their rows were copied until the classes were even. Then came the split.
    hint: A copy of a test row can land among the training rows.
    recipe:
      dataset: rare
      metric: balanced_accuracy
      steps:
        - {block: oversample}
        - {block: split, method: stratified, test_size: 0.3}
        - {block: standard_scaler}
        - {block: knn}

  - id: same-patient
    lesson: beyond-pipelines
    title: Have we met before?
    story: Every block is in the right place, and each patient came six times. Will it work on a new patient?
    hint: Open the split, and look at its method.
    recipe:
      dataset: patients
      steps: [{block: split}, {block: standard_scaler}, {block: knn}]

  - id: shuffled-time
    lesson: beyond-pipelines
    title: Remembering the future
    story: This model is meant to predict tomorrow. It was tested on days picked at random.
    hint: In real use, every training row is older than every new row. Open the split.
    recipe:
      dataset: drift
      steps: [{block: split}, {block: standard_scaler}, {block: knn}]

  - id: group-means
    lesson: everyday-pandas
    title: The telling postcode
    story: Each postcode was replaced by its share of late payers. The model now seems to know who will pay late.
    hint: A postcode has only a few borrowers. Whose answers went into a test row's share? And into a training row's?
    recipe:
      dataset: loans
      steps: [{block: target_encode, cross_fit: false}, {block: split}, {block: standard_scaler}, {block: logistic}]

  - id: look-ahead
    lesson: everyday-pandas
    title: Smoothed with tomorrow
    story: The folds follow time, as they should. Someone added a three-day trend, and now it beats the market.
    hint: Which three days? Open Rolling mean, and look at its reach.
    recipe:
      dataset: shares
      steps:
        - {block: rolling, column: rose, reach: centred}
        - {block: cross_validate, method: by_time}
        - {block: impute}
        - {block: standard_scaler}
        - {block: logistic}

questions:
  - id: one-at-a-time
    lesson: whose-numbers
    kind: prediction
    text: >-
      A model names penguin species almost perfectly. Now new penguins arrive one at a time, and a fresh standard
      scaler is fitted on each. What happens?
    options:
      - text: It is as good as before
        explanation: A scaler fitted on one penguin subtracts that penguin from itself. Nothing is left.
      - text: It gets a little worse
        explanation: It is far worse than that. Every measurement is wiped out.
      - text: Every penguin gets the same answer
        right: true
        explanation: One penguin is its own mean, so every penguin becomes 0, 0, 0, 0.
        claims:
          - {run: Training numbers, above: 0.98, by: 0}
          - {run: Fitted on each penguin, below: 0.5}
    evidence:
      - label: Training numbers
        recipe:
          dataset: penguins
          seed: 1
          steps: [{block: split, method: stratified, test_size: 0.3}, {block: standard_scaler}, {block: knn}]
      - label: Fitted on each penguin
        recipe:
          dataset: penguins
          arrival: {mode: one_at_a_time}
          seed: 1
          steps:
            - {block: split, method: stratified, test_size: 0.3}
            - {block: standard_scaler, on_test: refit}
            - {block: knn}

  - id: fit-on-all
    lesson: whose-numbers
    text: >-
      You fit the scaler on all the penguins, and only then split them into training and test rows. What happens to
      the test score?
    options:
      - text: It is far too high
        explanation: This is often taught. But a mean and a spread hardly move when the test rows join in.
      - text: It barely moves, but it is still a mistake
        right: true
        explanation: The test rows helped to shape the scaler. With other steps, the same habit does great harm.
        claims:
          - {run: All rows, near: Training rows, by: 0.002}
          - {run: All rows, finding: fit_before_split}
      - text: It barely moves, so it is fine
        explanation: Judge a pipeline by the rows that each step learned from, never by its score.
    evidence:
      - label: Training rows
        recipe:
          dataset: penguins
          seed: 1
          steps: [{block: split, method: stratified, test_size: 0.3}, {block: standard_scaler}, {block: knn}]
      - label: All rows
        recipe:
          dataset: penguins
          seed: 1
          steps: [{block: standard_scaler}, {block: split, method: stratified, test_size: 0.3}, {block: knn}]

  - id: island-by-island
    lesson: whose-numbers
    text: Test penguins arrive island by island, and each island gets a freshly fitted scaler. The score drops. Why?
    options:
      - text: Each island has its own mix of species
        right: true
        explanation: So each island has its own mean. Subtracting it removes what made those penguins different.
        claims:
          - {run: Fitted on random batches of 16, above: Fitted on each island, by: 0.15}
      - text: The batches are too small
        explanation: Random batches as small as the smallest island do far better. The mix is what matters.
      - text: The model never saw those islands
        explanation: It did. The training rows come from all three islands.
    evidence:
      - label: Training numbers
        recipe:
          dataset: penguins
          seed: 1
          steps: [{block: split, method: stratified, test_size: 0.3}, {block: standard_scaler}, {block: knn}]
      - label: Fitted on each island
        recipe:
          dataset: penguins
          arrival: {mode: by_group}
          seed: 1
          steps:
            - {block: split, method: stratified, test_size: 0.3}
            - {block: standard_scaler, on_test: refit}
            - {block: knn}
      - label: Fitted on random batches of 16
        recipe:
          dataset: penguins
          arrival: {mode: batches, batch_size: 16}
          seed: 1
          steps:
            - {block: split, method: stratified, test_size: 0.3}
            - {block: standard_scaler, on_test: refit}
            - {block: knn}

  - id: lucky-win
    lesson: whose-numbers
    text: >-
      On one split, fitting a new scaler on the whole test set gets one more penguin right than the honest way. What
      does that show?
    options:
      - text: Fitting on the test set is better
        explanation: One split cannot show that. Over many splits the win is gone.
      - text: The honest pipeline has a bug
        explanation: It has none. Penguins near a border can tip either way when the numbers shift a little.
      - text: Luck
        right: true
        explanation: >-
          A large, well-mixed test set has nearly the training mean. The small shift helps or hurts by chance.
        claims:
          - {run: Fitted on the test set, below: Training numbers, by: 0}
    evidence:
      - label: Training numbers
        recipe:
          dataset: penguins
          seed: 1
          steps: [{block: split, method: stratified, test_size: 0.3}, {block: standard_scaler}, {block: knn}]
      - label: Fitted on the test set
        recipe:
          dataset: penguins
          seed: 1
          steps:
            - {block: split, method: stratified, test_size: 0.3}
            - {block: standard_scaler, on_test: refit}
            - {block: knn}

questions:
  - id: one-huge-bill
    lesson: three-scalers
    kind: prediction
    text: >-
      Most bills in a restaurant are under $50. One bill is typed in as $500. Which scaler squeezes the ordinary bills
      together the most?
    options:
      - text: Min-max
        right: true
        explanation: It divides by largest minus smallest, so one value alone can set the ruler.
      - text: Standard
        explanation: It gives way too, but less. The huge bill is only one of many in the spread.
      - text: Robust
        explanation: It looks only at the middle half of the values, so it hardly moves.

  - id: shape-after-scaling
    lesson: three-scalers
    text: >-
      A column has many small values and a long tail of large ones. What shape does it have after a standard scaler?
    options:
      - text: A bell curve
        explanation: “Standard” means mean 0 and spread 1. It says nothing about the shape.
      - text: Flat, from 0 to 1
        explanation: No scaler here evens values out. And 0 to 1 is what min-max aims for.
      - text: The same lopsided shape
        right: true
        explanation: Subtracting and dividing slide and stretch the column. Only the axis changes.

  - id: choice-of-scaler
    lesson: three-scalers
    text: For a nearest-neighbour model on the penguins, which choice moves the score more?
    options:
      - text: Which of the three scalers you use
        explanation: The penguins have no wild values, so all three scalers score much the same.
      - text: Whether you use a scaler at all
        right: true
        explanation: Any of the three stops grams from drowning millimetres. The choice among them is small.
        claims:
          - {run: Min-max, above: No scaler, by: 0.15}
          - {run: Standard, above: No scaler, by: 0.15}
          - {run: Robust, above: No scaler, by: 0.15}
          - {run: Standard, near: Min-max}
          - {run: Robust, near: Min-max}
      - text: Both move it about as much
        explanation: The three scalers end up close together, and far above no scaler.
    evidence:
      - label: No scaler
        recipe:
          dataset: penguins
          seed: 1
          steps: [{block: split, method: stratified, test_size: 0.3}, {block: knn}]
      - label: Min-max
        recipe:
          dataset: penguins
          seed: 1
          steps: [{block: split, method: stratified, test_size: 0.3}, {block: minmax_scaler}, {block: knn}]
      - label: Standard
        recipe:
          dataset: penguins
          seed: 1
          steps: [{block: split, method: stratified, test_size: 0.3}, {block: standard_scaler}, {block: knn}]
      - label: Robust
        recipe:
          dataset: penguins
          seed: 1
          steps: [{block: split, method: stratified, test_size: 0.3}, {block: robust_scaler}, {block: knn}]

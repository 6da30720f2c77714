questions:
  - id: grams-or-millimetres
    lesson: why-scale
    kind: prediction
    text: >-
      A model names a penguin's species by finding the five most similar penguins. Bills and flippers are in
      millimetres, and body mass is in grams. What happens if we first put all four columns on one scale?
    options:
      - text: 'Nothing: the facts are the same'
        explanation: The facts are the same, but the distances are not. The model sees only distances.
      - text: It gets many more right
        right: true
        explanation: Unscaled, grams drown out everything else. Scaled, bills and flippers get a say too.
        claims:
          - {run: Standard scaler, above: No scaler, by: 0.15}
      - text: It gets fewer right
        explanation: A scaler throws nothing away. Here it lets three useful columns be heard.
    evidence:
      - label: No scaler
        recipe:
          dataset: penguins
          seed: 1
          steps: [{block: split, method: stratified, test_size: 0.3}, {block: knn}]
      - label: Standard scaler
        recipe:
          dataset: penguins
          seed: 1
          steps: [{block: split, method: stratified, test_size: 0.3}, {block: standard_scaler}, {block: knn}]

  - id: tree-and-scale
    lesson: why-scale
    text: >-
      A decision tree asks questions such as “is the flipper longer than 206 mm?”. What does scaling do to its score
      on the penguins?
    options:
      - text: It rises a lot
        explanation: That happens to models that measure distances. A tree looks at one column at a time.
      - text: It falls a lot
        explanation: Scaling keeps the values in order, so the tree can still make the same cuts.
      - text: Next to nothing
        right: true
        explanation: The same training penguins fall on each side of a cut, whatever the units.
        claims:
          - {run: 'Tree, standard scaler', near: 'Tree, no scaler', by: 0.005}
    evidence:
      - label: Tree, no scaler
        recipe:
          dataset: penguins
          seed: 1
          steps: [{block: split, method: stratified, test_size: 0.3}, {block: tree}]
      - label: Tree, standard scaler
        recipe:
          dataset: penguins
          seed: 1
          steps: [{block: split, method: stratified, test_size: 0.3}, {block: standard_scaler}, {block: tree}]

  - id: change-of-units
    lesson: why-scale
    text: >-
      You rewrite body mass in kilograms instead of grams, and use no scaler. Can a nearest-neighbour model now give
      other answers?
    options:
      - text: 'Yes: mass now counts for far less'
        right: true
        explanation: Every difference in mass is 1,000 times smaller, so other penguins become the nearest.
      - text: 'No: they are the same penguins'
        explanation: The model does not know what a gram is. It sees only the size of the numbers.
      - text: 'No: scikit-learn scales by itself'
        explanation: It does not. Scaling is a step that you add.

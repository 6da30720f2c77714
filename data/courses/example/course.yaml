# An example course. Change it, zip it together with its CSV file, and load it at /courses.
# To check it first: leaklab course check FOLDER
title: Leaks at the orchard
description: >-
  One week's material on a made-up table. Each of 40 apple trees was looked at five times,
  and the task is to tell which trees have **blight**.

questions:
  # The smallest kind: some Markdown, and options of which exactly one is right.
  - id: which-rows
    text: Which rows may a **scaler** learn from?
    options:
      - text: All of them, since it never reads a label
        explanation: It would still learn the test rows' mean and spread.
      - text: The training rows
        right: true
        explanation: The test rows stand in for the future, and nothing can learn from that.
      - text: The test rows, when it is their turn
        explanation: Then the model is handed other units than it learned.

  # Evidence is run when the answer is shown. Claims say what an option expects of it, and are checked
  # when the file is loaded: those of the right option must hold, and those of a wrong one must not.
  - id: new-trees
    lesson: beyond-pipelines
    text: >-
      Each tree has five rows in the table. You split the rows at random, and the model scores well.
      What will it score on **trees that it has never seen**?
    options:
      - text: About the same
        explanation: That would need the test trees to be new. Nearly all of them were in training too.
        claims:
          - {run: New trees, near: Random rows, by: 0.03}
      - text: Clearly less
        right: true
        explanation: The model learned to recognise each tree. Only a split by tree tests it on new ones.
        claims:
          - {run: New trees, below: Random rows, by: 0.1}
          - {run: Random rows, finding: subject_overlap}
    evidence:
      # A recipe is what the builder shows under "As JSON". Its dataset is a built-in set, or a CSV file in the zip.
      - label: Random rows
        recipe: &by-row
          dataset: orchard.csv
          target: blight
          subject: tree
          steps: [{block: split}, {block: standard_scaler}, {block: knn}]
      - label: New trees
        recipe:
          <<: *by-row
          steps: [{block: split, method: by_subject}, {block: standard_scaler}, {block: knn}]

  # Code can stand under the text. With `kind: code`, the options are code too.
  - id: fill-the-blank
    kind: code
    text: What belongs in the blank?
    code: |
      scaler = StandardScaler()
      X_train = scaler.fit_transform(X_train)
      X_test = ______
    options:
      - text: scaler.fit_transform(X_test)
        explanation: That learns new numbers from the test rows.
      - text: X_test
        explanation: The model learned from scaled numbers, so raw ones mean something else to it.
      - text: scaler.transform(X_test)
        right: true
        explanation: "`transform` uses the training numbers, and learns nothing."

# A challenge opens in the builder. Its recipe must have a mistake.
challenges:
  - id: same-tree
    title: The same tree twice
    story: The grower wants to use this model in **another orchard**. Can the score be trusted?
    hint: Open the split, and look at its method.
    lesson: beyond-pipelines
    recipe: *by-row

  - id: wine-first
    title: Squeezed too soon
    story: Thirteen measurements of each wine were squeezed into two. Then came the split.
    hint: Two blocks learn before any rows are held back.
    recipe:
      dataset: wine
      steps: [{block: standard_scaler}, {block: pca, n_components: 2}, {block: split}, {block: logistic}]

# In a code exercise the student ticks the lines that leak, and then mends them. The code is read, never run.
exercises:
  - id: best-columns
    title: The best two columns
    story: This script keeps the two measurements that tell most about blight.
    code: |
      df = pd.read_csv("orchard.csv").drop_duplicates("tree")
      X, y = df.drop(columns=["blight", "tree"]), df["blight"]
      X = SelectKBest(k=2).fit_transform(X, y)
      model = LogisticRegression()
      print(cross_val_score(model, X, y).mean())
    lines: [3]
    hint: "`make_pipeline(step, model)` fits the step afresh in each fold."
    solution: |
      df = pd.read_csv("orchard.csv").drop_duplicates("tree")
      X, y = df.drop(columns=["blight", "tree"]), df["blight"]
      model = make_pipeline(SelectKBest(k=2), LogisticRegression())
      print(cross_val_score(model, X, y).mean())
    explanation: The selection reads every label, also those that each fold holds back.

questions:
  - id: model-from-noise
    lesson: large-leaks
    kind: prediction
    text: >-
      A table has 200 rows, 10,000 random columns and coin-flip labels. You keep the 25 columns that match the labels
      best, then split, train and test. What is the test score?
    options:
      - text: About 50%, like a coin
        explanation: >-
          That is the truth, and what you get if you split first. But the columns were picked with the test labels in
          view.
      - text: Far above 50%
        right: true
        explanation: Some columns match the labels by chance. They were picked because they match the test labels too.
        claims:
          - {run: 'Split, then select', near: 0.5, by: 0.05}
          - {run: 'Select, then split', above: 0.8, by: 0}
      - text: Far below 50%
        explanation: 'The leak works in the model''s favour: the kept columns agree with the test labels.'
    evidence:
      - label: Split, then select
        recipe:
          dataset: noise
          steps: [{block: split}, {block: select_k_best, k: 25}, {block: standard_scaler}, {block: logistic}]
      - label: Select, then split
        recipe:
          dataset: noise
          steps: [{block: select_k_best, k: 25}, {block: split}, {block: standard_scaler}, {block: logistic}]

  - id: reads-the-labels
    lesson: large-leaks
    text: >-
      Two steps are wrongly fitted before the split, on a table of pure noise. Why does feature selection inflate the
      score, while a scaler does not?
    options:
      - text: Selection reads the labels
        right: true
        explanation: It passes on something about the test answers. A scaler never looks at them.
        claims:
          - {run: Selection before the split, above: Scaler before the split, by: 0.1}
      - text: Selection removes columns
        explanation: Removing columns is harmless, if the training rows alone choose them.
      - text: A scaler cannot leak
        explanation: 'It can: it learns the test rows'' mean and spread. That just says little about their labels.'
    evidence:
      - label: Scaler before the split
        recipe:
          dataset: noise
          features: &five-hundred [
            x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x16, x17, x18, x19, x20, x21, x22,
            x23, x24, x25, x26, x27, x28, x29, x30, x31, x32, x33, x34, x35, x36, x37, x38, x39, x40, x41, x42, x43,
            x44, x45, x46, x47, x48, x49, x50, x51, x52, x53, x54, x55, x56, x57, x58, x59, x60, x61, x62, x63, x64,
            x65, x66, x67, x68, x69, x70, x71, x72, x73, x74, x75, x76, x77, x78, x79, x80, x81, x82, x83, x84, x85,
            x86, x87, x88, x89, x90, x91, x92, x93, x94, x95, x96, x97, x98, x99, x100, x101, x102, x103, x104, x105,
            x106, x107, x108, x109, x110, x111, x112, x113, x114, x115, x116, x117, x118, x119, x120, x121, x122,
            x123, x124, x125, x126, x127, x128, x129, x130, x131, x132, x133, x134, x135, x136, x137, x138, x139,
            x140, x141, x142, x143, x144, x145, x146, x147, x148, x149, x150, x151, x152, x153, x154, x155, x156,
            x157, x158, x159, x160, x161, x162, x163, x164, x165, x166, x167, x168, x169, x170, x171, x172, x173,
            x174, x175, x176, x177, x178, x179, x180, x181, x182, x183, x184, x185, x186, x187, x188, x189, x190,
            x191, x192, x193, x194, x195, x196, x197, x198, x199, x200, x201, x202, x203, x204, x205, x206, x207,
            x208, x209, x210, x211, x212, x213, x214, x215, x216, x217, x218, x219, x220, x221, x222, x223, x224,
            x225, x226, x227, x228, x229, x230, x231, x232, x233, x234, x235, x236, x237, x238, x239, x240, x241,
            x242, x243, x244, x245, x246, x247, x248, x249, x250, x251, x252, x253, x254, x255, x256, x257, x258,
            x259, x260, x261, x262, x263, x264, x265, x266, x267, x268, x269, x270, x271, x272, x273, x274, x275,
            x276, x277, x278, x279, x280, x281, x282, x283, x284, x285, x286, x287, x288, x289, x290, x291, x292,
            x293, x294, x295, x296, x297, x298, x299, x300, x301, x302, x303, x304, x305, x306, x307, x308, x309,
            x310, x311, x312, x313, x314, x315, x316, x317, x318, x319, x320, x321, x322, x323, x324, x325, x326,
            x327, x328, x329, x330, x331, x332, x333, x334, x335, x336, x337, x338, x339, x340, x341, x342, x343,
            x344, x345, x346, x347, x348, x349, x350, x351, x352, x353, x354, x355, x356, x357, x358, x359, x360,
            x361, x362, x363, x364, x365, x366, x367, x368, x369, x370, x371, x372, x373, x374, x375, x376, x377,
            x378, x379, x380, x381, x382, x383, x384, x385, x386, x387, x388, x389, x390, x391, x392, x393, x394,
            x395, x396, x397, x398, x399, x400, x401, x402, x403, x404, x405, x406, x407, x408, x409, x410, x411,
            x412, x413, x414, x415, x416, x417, x418, x419, x420, x421, x422, x423, x424, x425, x426, x427, x428,
            x429, x430, x431, x432, x433, x434, x435, x436, x437, x438, x439, x440, x441, x442, x443, x444, x445,
            x446, x447, x448, x449, x450, x451, x452, x453, x454, x455, x456, x457, x458, x459, x460, x461, x462,
            x463, x464, x465, x466, x467, x468, x469, x470, x471, x472, x473, x474, x475, x476, x477, x478, x479,
            x480, x481, x482, x483, x484, x485, x486, x487, x488, x489, x490, x491, x492, x493, x494, x495, x496,
            x497, x498, x499]
          steps: [{block: standard_scaler}, {block: split, method: stratified, test_size: 0.3}, {block: logistic}]
      - label: Selection before the split
        recipe:
          dataset: noise
          features: *five-hundred
          steps:
            - {block: select_k_best}
            - {block: split, method: stratified, test_size: 0.3}
            - {block: standard_scaler}
            - {block: logistic}

  - id: worst-table
    lesson: large-leaks
    text: You select features before the split. On which table is the score most misleading?
    options:
      - text: Many rows, few columns
        explanation: That is the mildest case. There are few chances for a lucky match, and many rows to spoil one.
      - text: The shape makes no difference
        explanation: It does. Each extra column is one more chance of a lucky match.
      - text: Few rows, many columns
        right: true
        explanation: >-
          There are many chances for a lucky match, and few rows to spoil it. Gene studies often have this shape.
        claims:
          - {run: '50 rows, 500 columns', above: '200 rows, 20 columns', by: 0.15}
    evidence:
      - label: 200 rows, 20 columns
        recipe:
          dataset: noise
          features: [x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x16, x17, x18, x19]
          sample: 200
          steps:
            - {block: select_k_best}
            - {block: split, method: stratified, test_size: 0.3}
            - {block: standard_scaler}
            - {block: logistic}
      - label: 50 rows, 500 columns
        recipe:
          dataset: noise
          features: *five-hundred
          sample: 50
          steps:
            - {block: select_k_best}
            - {block: split, method: stratified, test_size: 0.3}
            - {block: standard_scaler}
            - {block: logistic}

  - id: honest-selection
    lesson: large-leaks
    kind: code
    text: Which line gives an honest score for a model on the ten best columns?
    code: |
      pick, model = SelectKBest(k=10), LogisticRegression()
    options:
      - text: cross_val_score(model, pick.fit_transform(X, y), y)
        explanation: The columns are picked once, with every label in view, before any fold is held back.
      - text: make_pipeline(pick, model).fit(X, y).score(X, y)
        explanation: There is a pipeline, but no rows are held back. It is scored on what it learned from.
      - text: cross_val_score(make_pipeline(pick, model), X, y)
        right: true
        explanation: The columns are picked afresh in each fold, from that fold's training rows.

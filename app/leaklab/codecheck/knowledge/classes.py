"""Classes, by name. One that is not here still learns when it is fitted: these tables say what, and the exceptions."""

from leaklab.codecheck.knowledge import words
from leaklab.codecheck.trace import Kind

_KINDS = {
    Kind.SCALE: """StandardScaler MinMaxScaler RobustScaler MaxAbsScaler QuantileTransformer PowerTransformer Scaler
        Normalization Winsorizer KernelCenterer""",
    Kind.FILL: """SimpleImputer Imputer KNNImputer IterativeImputer MeanMedianImputer CategoricalImputer MissForest
        KNN MICE SoftImpute RandomSampleImputer""",
    Kind.SELECT: """SelectKBest SelectPercentile SelectFpr SelectFdr SelectFwe GenericUnivariateSelect SelectFromModel
        RFE RFECV SequentialFeatureSelector ExhaustiveFeatureSelector VarianceThreshold BorutaPy ReliefF
        RandomizedLasso""",
    Kind.REDUCE: """PCA KernelPCA IncrementalPCA SparsePCA RandomizedPCA TruncatedSVD NMF FastICA FactorAnalysis TSNE
        UMAP Isomap MDS LocallyLinearEmbedding SpectralEmbedding LatentDirichletAllocation FeatureAgglomeration""",
    Kind.WORDS: """CountVectorizer TfidfVectorizer TfidfTransformer Tokenizer TextVectorization Word2Vec Doc2Vec
        FastText""",
    Kind.BIN: "KBinsDiscretizer Discretization SplineTransformer EqualFrequencyDiscretiser",
    Kind.ENCODE: """TargetEncoder MeanEncoder CatBoostEncoder LeaveOneOutEncoder WOEEncoder JamesSteinEncoder
        MEstimateEncoder GLMMEncoder CountEncoder CountFrequencyEncoder""",
    Kind.OVERSAMPLE: """SMOTE SMOTENC SMOTEN ADASYN BorderlineSMOTE SVMSMOTE KMeansSMOTE RandomOverSampler SMOTEENN
        SMOTETomek""",
    Kind.UNDERSAMPLE: """RandomUnderSampler NearMiss TomekLinks ClusterCentroids EditedNearestNeighbours AllKNN
        CondensedNearestNeighbour OneSidedSelection NeighbourhoodCleaningRule InstanceHardnessThreshold""",
    Kind.CATEGORIES: """LabelEncoder OneHotEncoder OrdinalEncoder LabelBinarizer MultiLabelBinarizer DictVectorizer
        BinaryEncoder BaseNEncoder StringIndexer StringLookup TransactionEncoder MissingIndicator""",
    Kind.FIXED: """PolynomialFeatures Normalizer Binarizer FunctionTransformer HashingVectorizer FeatureHasher
        HashingEncoder RBFSampler GaussianRandomProjection SparseRandomProjection ImageDataGenerator VectorAssembler""",
}
KINDS = {name: kind for kind, names in _KINDS.items() for name in names.split()}
ENDINGS = {"Scaler": Kind.SCALE, "Imputer": Kind.FILL, "Vectorizer": Kind.WORDS, "Selector": Kind.SELECT}
"""For classes of other libraries."""
LEARN_NOTHING: dict[str, dict[str, object]] = {
    "StandardScaler": {"with_mean": False, "with_std": False},
    "RobustScaler": {"with_centering": False, "with_scaling": False},
    "SimpleImputer": {"strategy": "constant"},
    "CountVectorizer": {"vocabulary": ...},
    "TfidfVectorizer": {"vocabulary": ..., "use_idf": False},
    "TfidfTransformer": {"use_idf": False},
    "SelectKBest": {"k": "all"},
}
"""With all of these settings. `...` is any value."""
NO_TRANSFORM = words("TSNE MDS SpectralEmbedding KNN MICE SoftImpute")
"""These cannot be applied to rows that they were not fitted on."""
SEMI_SUPERVISED = words("LabelPropagation LabelSpreading SelfTrainingClassifier")
IGNORE_LABELS = words("VarianceThreshold CountEncoder CountFrequencyEncoder")
"""Selectors and encoders read labels, but for these."""

PIPELINES = words("Pipeline make_pipeline")
SIDE_BY_SIDE = words("ColumnTransformer make_column_transformer FeatureUnion make_union DataFrameMapper")
SEARCHES = words("""GridSearchCV RandomizedSearchCV HalvingGridSearchCV HalvingRandomSearchCV BayesSearchCV
    OptunaSearchCV""")
WRAPPERS = words("""TransformedTargetRegressor OneVsRestClassifier MultiOutputRegressor MultiOutputClassifier""")
"""These fit the estimator that they are given."""
FROZEN = words("FrozenEstimator")
KEEP_TRAINING = words("Sequential Model Module load_model")
"""A second fit of a network adds to the first."""
RESETS = words("set_weights load_weights load_state_dict reset_parameters apply children modules")
"""The ways in which people make a network forget."""
NETWORK_BASES = words("Module LightningModule Model")

SPLITTERS = {
    **dict.fromkeys(words("KFold StratifiedKFold LeaveOneOut LeavePOut PredefinedSplit"), ("folds", "kept")),
    **dict.fromkeys(words("RepeatedKFold RepeatedStratifiedKFold MultilabelStratifiedKFold"), ("folds", "shuffled")),
    **dict.fromkeys(
        words("GroupKFold StratifiedGroupKFold LeaveOneGroupOut LeavePGroupsOut LabelKFold"), ("folds", "groups")
    ),
    **dict.fromkeys(words("ShuffleSplit StratifiedShuffleSplit"), ("split", "shuffled")),
    "GroupShuffleSplit": ("split", "groups"),
    "TimeSeriesSplit": ("folds", "time"),
}
IGNORE_GROUPS = {name for name, (_, order) in SPLITTERS.items() if order in ("kept", "shuffled")} - {"PredefinedSplit"}

HOLD_ROWS = words("""DataFrame Series DMatrix QuantileDMatrix Dataset Pool TensorDataset DataLoader Tensor FloatTensor
    LongTensor DoubleTensor Variable TimeseriesGenerator Categorical Index DatetimeIndex SubsetRandomSampler""")
"""Given rows, these are those rows."""
GIVEN_ROWS_FIRST = {
    **dict.fromkeys(words("OLS WLS GLS GLM Logit Probit MNLogit RLM QuantReg"), 1),
    **dict.fromkeys(words("ARIMA ARMA SARIMAX AutoReg AR VAR ExponentialSmoothing SimpleExpSmoothing Holt"), 0),
}
"""statsmodels takes its rows when it is made. This is where the features stand."""
FIT_WHEN_MADE = words("Word2Vec Doc2Vec FastText auto_arima")

STOPPERS = words("EarlyStopping early_stopping ReduceLROnPlateau")
STOPPING_SETTINGS = ("early_stopping_rounds", "early_stopping_round", "od_wait", "use_best_model", "save_best_only")
WATCHED_ROWS = ("validation_data", "eval_set", "eval_X", "X_val", "evals", "valid_sets")
SEEDS = words("random_state seed random_seed")

FIT = words("fit fit_generator fit_on_texts adapt train build_vocab search")
TRAINER_VERBS = words("fit train test validate evaluate run")
FIT_MORE = words("partial_fit train_on_batch")
TRANSFORM = words("transform texts_to_sequences texts_to_matrix sequences_to_matrix infer_vector")
RESAMPLE = words("fit_resample fit_sample")
PREDICT = words("""predict predict_proba predict_log_proba predict_classes predict_generator predict_on_batch
    decision_function score_samples staged_predict staged_predict_proba forecast get_forecast get_prediction forward
    kneighbors""")
SCORE = words("score evaluate evaluate_generator test_on_batch")
GIVE_ITSELF = words("set_output to cuda cpu double float eval compile")
FEATURES = ("X", "x", "data", "raw_documents", "texts", "generator", "train_set", "dtrain", "training_frame")
LABELS = ("y", "Y", "label", "labels")
CHOSEN = words(
    "best_params_ best_params best_index_ best_trial best_iteration best_iteration_ best_ntree_limit best_value max"
)
FOLD_SCORES = words("best_score_ cv_results_ grid_scores_")
NOT_LEARNED = words("""classes_ categories_ n_features_in_ feature_names_in_ n_components_ n_features_ layers
    parameters state_dict get_params summary""")

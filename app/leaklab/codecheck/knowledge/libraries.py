"""What each library's functions and methods do to rows. One that is not listed is not followed."""

from enum import Enum, auto


class Effect(Enum):
    ROW_WISE = auto()
    """Each row of the result comes from the same row of what is given."""
    ARITHMETIC = auto()
    SAME = auto()
    """The other arguments give only a shape or a type."""
    TO_ARRAY = auto()
    TRANSPOSE = auto()
    TIDY = auto()
    """Nothing leaks here, but a recipe needs to know."""
    RANK = auto()
    TEST = auto()
    STRUCTURE = auto()
    """What a table is made of is no secret."""
    SHOW = auto()
    WRITE = auto()
    # These learn.
    STATISTIC = auto()
    DECOMPOSE = auto()
    SCALE = auto()
    BIN = auto()
    # These read other rows by their order.
    SHIFT = auto()
    RUNNING = auto()
    LOOK_AHEAD = auto()
    SMOOTH = auto()
    """Looks both ways along the last axis."""
    GROUP = auto()
    # Methods that are each a case of their own.
    FILL = auto()
    APPLY = auto()
    END = auto()
    SOME_COLUMNS = auto()
    PAIRS = auto()
    MERGE = auto()
    APPEND = auto()
    SAMPLE = auto()
    QUERY = auto()
    SPLIT = auto()
    DROP = auto()
    POP = auto()
    ASSIGN = auto()
    INSERT = auto()
    RENAME = auto()
    BACKWARD = auto()
    REPEAT = auto()
    DOT = auto()
    RANDOM_SPLIT = auto()
    ALIGN = auto()


def _table(**names: str) -> dict[str, Effect]:
    return {name: Effect[effect] for effect, text in names.items() for name in text.split()}


PANDAS = _table(
    ROW_WISE="""abs clip where mask case_when combine update to_datetime to_numeric to_timedelta factorize
        reset_index set_index sort_index to_period to_timestamp tz_localize tz_convert droplevel add_prefix add_suffix
        set_axis rename_axis to_frame to_dict to_records itertuples get_group ngroup item
        convert_dtypes infer_objects set_categories add_categories rename_categories reorder_categories
        remove_unused_categories json_normalize get_level_values""",
    ARITHMETIC="add sub subtract mul multiply div divide truediv floordiv mod pow radd rsub rmul rdiv",
    SAME="astype copy round squeeze",
    TO_ARRAY="to_numpy tolist to_list",
    TIDY="dropna drop_duplicates get_dummies sort_values argsort rsplit ffill",
    RANK="nlargest nsmallest",
    TEST="isin isnull isna notnull notna between contains startswith endswith duplicated eq ne lt le gt ge",
    STRUCTURE="any all unique nunique info memory_usage keys is_numeric_dtype equals",
    SHOW="plot hist boxplot bar barh pie line scatter to_string to_html to_markdown to_latex scatter_matrix",
    WRITE="to_csv to_pickle to_parquet to_excel to_feather to_json to_hdf",
    STATISTIC="""mean median mode std var sum min max quantile sem skew kurt kurtosis cov value_counts describe agg
        aggregate count size idxmax idxmin argmax argmin prod pivot_table corr corrwith first last""",
    SCALE="rank",
    BIN="qcut",
    SHIFT="shift diff pct_change",
    RUNNING="cumsum cummax cummin cumprod cumcount",
    LOOK_AHEAD="bfill interpolate",
    GROUP="groupby resample rolling expanding ewm",
    FILL="fillna replace combine_first",
    APPLY="apply map transform pipe",
    END="head tail take",
    SOME_COLUMNS="filter select_dtypes get reindex asfreq",
    PAIRS="iterrows items",
    MERGE="merge join",
    **{name.upper(): name for name in ("sample", "query", "drop", "pop", "assign", "insert", "rename", "align")},
    **{name.upper(): name for name in ("repeat", "dot", "split", "transpose")},
)
NUMPY = _table(
    ROW_WISE="""abs absolute fabs sign sqrt cbrt square power exp exp2 expm1 log log1p log2 log10 sin cos tan arcsin
        arccos arctan arctan2 sinh cosh tanh arcsinh hypot radians degrees deg2rad rad2deg floor ceil rint trunc around
        clip maximum minimum fmax fmin mod floor_divide negative reciprocal isfinite isinf logical_and logical_or
        logical_not logical_xor greater less not_equal select digitize real imag angle
        fliplr item float32 float64 int32 int64 uint8 fill""",
    ARITHMETIC="add subtract multiply divide true_divide",
    SAME="reshape view resize astype copy round squeeze expand_dims pad atleast_1d atleast_2d ascontiguousarray",
    TO_ARRAY="array asarray asanyarray asmatrix matrix fromiter ravel flatten tolist",
    TRANSPOSE="transpose swapaxes moveaxis",
    TIDY="argsort sort",
    TEST="isin isnan",
    STRUCTURE="any all unique shape ndim array_equal allclose",
    WRITE="save savez savez_compressed savetxt",
    STATISTIC="""mean median std var sum min max amin amax ptp quantile percentile average nanmean nanmedian nanstd
        nanvar nanmin nanmax nansum nanpercentile nanquantile cov corrcoef eig eigh norm bincount histogram argmax
        argmin nanargmax nanargmin polyfit lstsq prod count_nonzero size""",
    DECOMPOSE="svd",
    SHIFT="diff roll",
    RUNNING="cumsum cumprod",
    REPEAT="repeat",
    DOT="dot",
)
SCIPY = _table(
    ROW_WISE="boxcox1p inv_boxcox expit logit csr_matrix csc_matrix coo_matrix csr_array tocsr tocsc",
    TO_ARRAY="toarray todense",
    SHOW="probplot shapiro normaltest dendrogram",
    STRUCTURE="issparse",
    STATISTIC="""iqr sem skew kurtosis mode trim_mean boxcox_normmax pearsonr spearmanr kendalltau f_oneway ttest_ind
        chi2_contingency mannwhitneyu pointbiserialr describe""",
    DECOMPOSE="svd svds",
    SCALE="zscore whiten boxcox yeojohnson winsorize rankdata detrend",
    SMOOTH="filtfilt sosfiltfilt savgol_filter gaussian_filter1d uniform_filter1d",
    LOOK_AHEAD="medfilt",
)
SKLEARN = _table(
    ROW_WISE="binarize label_binarize add_dummy_feature",
    SAME="check_array column_or_1d",
    SHOW="plot_tree export_graphviz export_text",
    STRUCTURE="unique_labels type_of_target compute_class_weight",
    STATISTIC="chi2 f_classif f_regression mutual_info_classif mutual_info_regression permutation_importance",
    DECOMPOSE="randomized_svd",
    SCALE="scale minmax_scale maxabs_scale robust_scale quantile_transform power_transform",
)
POLARS = _table(SAME="to_pandas to_series cast lazy collect clone", FILL="fill_null fill_nan", TIDY="drop_nulls")
TORCH = _table(
    ROW_WISE="""sigmoid softmax log_softmax relu tanh exp log sqrt abs clamp pow flatten topk item round max_pool2d
        dropout""",
    TRANSPOSE="permute transpose t",
    ARITHMETIC="add sub mul div sub_ div_",
    SAME="""to type float double long int half bool cpu cuda detach clone contiguous numpy view reshape squeeze
        view_as expand_as type_as unsqueeze one_hot requires_grad_ pad_sequence""",
    TO_ARRAY="tensor from_numpy as_tensor",
    TEST="eq",
    STATISTIC="mean std var sum min max argmax argmin median norm",
    WRITE="save",
    BACKWARD="backward",
)
TENSORFLOW = _table(
    ROW_WISE="sigmoid softmax abs square sqrt round preprocess_input img_to_array flow",
    SAME="""to_categorical pad_sequences one_hot expand_dims squeeze reshape cast convert_to_tensor constant batch
        prefetch cache shuffle from_tensor_slices""",
    STATISTIC="argmax",
    END="skip",
)
OTHERS = _table(
    ROW_WISE="lower upper strip write writerow add_constant",
    SAME="list tuple iter reversed deepcopy",
    SHOW="show iplot plot_acf plot_pacf adfuller kpss acf pacf",
    WRITE="dump",
    STATISTIC="mean median mode stdev pstdev variance Counter FreqDist",
    SCALE="minmax_scaling standardize",
    LOOK_AHEAD="seasonal_decompose hpfilter",
    APPLY="progress_apply",
    RANDOM_SPLIT="randomSplit",
)
"""Python's own, and a few names each from smaller libraries."""
RETIRED = _table(
    TO_ARRAY="as_matrix", STATISTIC="mad", LOOK_AHEAD="backfill", APPLY="applymap", PAIRS="iteritems", APPEND="append"
)
"""Gone from pandas, and still in people's code."""

_OWN = {
    **{"pandas": PANDAS, "numpy": NUMPY, "scipy": SCIPY, "sklearn": SKLEARN, "polars": POLARS},
    **{"torch": TORCH, "tensorflow": TENSORFLOW, "keras": TENSORFLOW},
}
# Which library a table belongs to is seldom known. Where two share a name, the more usual one wins.
METHODS = OTHERS | TENSORFLOW | TORCH | POLARS | SKLEARN | SCIPY | NUMPY | RETIRED | PANDAS


def effect_of(library: str, name: str) -> Effect | None:
    """Of a function. With no library, it was pasted without its import."""
    if library:
        return _OWN.get(library, OTHERS).get(name)
    effect = next((table[name] for table in (SKLEARN, SCIPY, NUMPY, TENSORFLOW, OTHERS) if name in table), None)
    return effect or {"get_dummies": Effect.TIDY, "qcut": Effect.BIN}.get(name)

//! The standard library's names that lowering treats specially.
//!
//! A method that is missing here still works, through its rule in the runtime.

use proc_macro2::TokenStream;
use quote::quote;

use super::checks::hiding::Family;
use super::state::Destination;

fn listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|word| word == name)
}

pub fn is_integer_type(name: &str) -> bool {
    listed("usize isize u8 u16 u32 u64 u128 i8 i16 i32 i64 i128", name)
}

/// How many arguments a float method takes after the receiver, if it returns a float and the
/// runtime has a `rule` of that name.
pub fn float_method_arity(name: &str) -> Option<usize> {
    let by_arity = [
        "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 exp_m1 ln ln_1p log2 \
         log10 sqrt cbrt recip abs fract floor ceil round round_ties_even trunc signum next_up \
         next_down to_degrees to_radians",
        "atan2 log hypot powf powi copysign max min midpoint rem_euclid div_euclid",
        "mul_add clamp",
    ];
    by_arity.iter().position(|list| listed(list, name))
}

/// Methods of simba's floats whose names mean other functions elsewhere, as `sinc` does.
pub fn is_loosely_named(name: &str, arity: usize) -> bool {
    let by_arity = ["sinc sinhc cosc coshc argument", "powc", "select"];
    by_arity.get(arity).is_some_and(|list| listed(list, name))
}

pub fn is_float_predicate(name: &str) -> bool {
    listed(
        "is_nan is_finite is_infinite is_normal is_subnormal is_sign_positive is_sign_negative",
        name,
    )
}

/// Methods of integers that return one, and have no effect.
pub fn is_integer_method(name: &str) -> bool {
    listed(
        "min max pow abs abs_diff saturating_sub saturating_add div_ceil rem_euclid isqrt clamp",
        name,
    )
}

/// Methods that by convention change nothing.
pub fn only_reads(name: &str) -> bool {
    float_method_arity(name).is_some()
        || name.starts_with("is_")
        || name.starts_with("to_")
        || name.starts_with("into")
        || listed(
            "len iter clone first last get contains contains_key as_slice as_ref split_at \
             split_first split_last chunks chunks_exact windows total_cmp partial_cmp cmp unwrap \
             expect unwrap_or sin_cos dot norm norm_squared sum product nrows ncols shape \
             transpose row column map zip enumerate rev copied cloned fold collect count values \
             keys partition_point t view slice rows columns outer_iter axis_iter index_axis \
             len_of dim raw_dim mapv sum_axis mean mean_axis",
            name,
        )
}

/// Methods that take `&self` on every sequence.
pub fn shares_sequence(name: &str) -> bool {
    listed("iter to_vec windows chunks chunks_exact", name)
}

/// Methods that take `&self` on every type of nalgebra and ndarray.
pub fn shares_matrix(name: &str) -> bool {
    listed(
        "dot cross norm norm_squared normalize magnitude magnitude_squared trace determinant \
         tr_mul component_mul component_div transform_point transform_vector row column",
        name,
    )
}

/// Those that [only read](only_reads) and are given this many floats or closures.
pub fn reads_with_floats(name: &str, arity: usize) -> bool {
    float_method_arity(name) == Some(arity)
        || name.starts_with("is_")
        || listed(
            "contains total_cmp partial_cmp cmp unwrap_or dot map zip fold partition_point expect \
             chunks chunks_exact windows split_at row column mapv slice",
            name,
        )
}

/// Methods that by convention change their receiver.
pub fn changes_receiver(name: &str) -> bool {
    name.ends_with("_mut")
        || name.ends_with("_assign")
        || name.ends_with("_inplace")
        || [
            "copy_from",
            "fill",
            "set_",
            "next",
            "sort",
            "swap",
            "try_fold",
            "try_for_each",
            "find",
        ]
        .iter()
        .any(|start| name.starts_with(start) && !matches!(name, "next_up" | "next_down"))
        || listed(
            "nth nth_back any all position rposition peek by_ref push pop entry axpy gemv gemm ger \
             apply assign scaled_add zip_mut_with",
            name,
        )
}

/// The methods that take a slice by `&mut`.
pub fn changes_slice(name: &str) -> bool {
    hideable(name) == Some(Family::OfSlice)
        && (changes_receiver(name)
            || listed(
                "clone_from_slice copy_within reverse rotate_left rotate_right",
                name,
            ))
}

/// Whether a method of a slice or a `Vec` takes it by `&mut`, if it is one and does more than count.
pub fn changes_sequence(name: &str) -> Option<bool> {
    let resizes = hideable(name) == Some(Family::OfVec)
        || listed(
            "append clear extend extend_from_slice insert push resize retain retain_mut",
            name,
        );
    let views = name == "as_slice" || name == "as_mut_slice";
    (resizes || views || hideable(name) == Some(Family::OfSlice))
        .then(|| resizes || name == "as_mut_slice" || changes_slice(name))
}

/// Methods of iterators and options that take `self`.
pub fn consumes_receiver(name: &str) -> bool {
    (continues_iteration(name) && name != "by_ref")
        || name.starts_with("unwrap")
        || listed(
            "rev skip step_by enumerate sum product collect fold for_each reduce count expect",
            name,
        )
}

/// Methods whose closure only decides, so that it needs no derivative.
pub fn takes_decision(name: &str) -> bool {
    name.starts_with("sort")
        || name.starts_with("is_")
        || name.starts_with("binary_search_by")
        || name.starts_with("select_nth_unstable_by")
        || listed(
            "filter max_by min_by max_by_key min_by_key any all position rposition find rfind \
             take_while skip_while retain partition partition_point inspect inspect_err dedup_by \
             dedup_by_key next_if take_if chunk_by",
            name,
        )
}

/// How many arguments a standard method passes to the function that is its last argument.
pub fn callback_arity(name: &str) -> Option<usize> {
    let by_arity = [
        "then or_insert_with get_or_insert_with resize_with fill_with ok_or_else",
        "map flat_map filter_map map_while for_each and_then map_or find_map apply mapv mapv_into \
         mapv_inplace",
        "fold rfold reduce reduce_with scan try_fold zip_map",
    ];
    by_arity.iter().position(|list| listed(list, name))
}

/// The same for a method whose closure [only decides](takes_decision).
pub fn predicate_arity(name: &str) -> Option<usize> {
    let compares = name.ends_with("_by") && name != "binary_search_by";
    (takes_decision(name) && !name.starts_with("is_")).then_some(1 + usize::from(compares))
}

/// Whether `of::name(a, b)` is a standard method, and so the same as `a.name(b)`.
pub fn is_method_by_path(of: &str, name: &str) -> bool {
    let by_type = [
        ("Clone Rc Arc", "clone"),
        ("ToOwned", "to_owned"),
        ("slice", "to_vec len is_empty iter iter_mut first last"),
        (
            "Vec",
            "clone len is_empty as_slice as_mut_slice into_iter push pop clear",
        ),
        (
            "Option Result",
            "unwrap unwrap_or unwrap_or_default ok as_ref as_mut take is_some is_none is_ok is_err",
        ),
        ("IntoIterator", "into_iter"),
    ];
    by_type
        .iter()
        .any(|(types, names)| listed(types, of) && listed(names, name))
}

/// The full path of a type or trait that [`is_method_by_path`] knows.
pub fn standard_path(of: &str) -> Option<TokenStream> {
    Some(match of {
        "Clone" => quote!(::core::clone::Clone),
        "Rc" => quote!(::std::rc::Rc),
        "Arc" => quote!(::std::sync::Arc),
        "ToOwned" => quote!(::std::borrow::ToOwned),
        "Vec" => quote!(::std::vec::Vec),
        "Option" => quote!(::core::option::Option),
        "IntoIterator" => quote!(::core::iter::IntoIterator),
        // `Result` is often an alias.
        _ => return None,
    })
}

/// The end of the full name of one of the float traits that the rules follow.
pub fn float_trait(of: &str) -> Option<&'static str> {
    Some(match of {
        "Float" => "num_traits::float::Float",
        "FloatCore" => "num_traits::float::FloatCore",
        "Real" => "num_traits::real::Real",
        "RealField" => "simba::scalar::real::RealField",
        "ComplexField" => "simba::scalar::complex::ComplexField",
        _ => return None,
    })
}

/// Methods whose result type is inferred from its use, or named by their only generic argument.
pub fn infers_result(name: &str) -> bool {
    listed(
        "sum product collect unzip into try_into parse partition",
        name,
    )
}

/// Methods that return an iterator whatever their receiver.
pub fn starts_iteration(name: &str) -> bool {
    name.ends_with("_iter")
        || name.ends_with("_iter_mut")
        || listed(
            "iter iter_mut chunks chunks_exact chunks_mut chunks_exact_mut windows enumerate \
             step_by rev skip",
            name,
        )
}

/// Methods that return an iterator if their receiver is one.
pub fn continues_iteration(name: &str) -> bool {
    listed(
        "map filter filter_map flat_map flatten zip chain take copied cloned take_while skip_while \
         scan by_ref",
        name,
    )
}

/// Whether `of::name` can only be a method that the user's trait gives a float.
pub fn is_own_method_of_float(of: &str, name: &str) -> bool {
    let is_standard = ["from", "try_", "to_", "is_", "clone"]
        .iter()
        .any(|start| name.starts_with(start))
        || listed("into sum product total_cmp partial_cmp", name);
    listed("f64 f32", of) && !is_standard
}

/// Methods whose argument ends in an error or a message.
pub fn reports(name: &str) -> bool {
    listed("ok_or ok_or_else map_err expect context with_context", name)
}

/// What the arguments of a method are on their way into.
pub fn destination(name: &str) -> Destination {
    match name {
        "ok_or_else" | "map_err" => Destination::Error,
        _ if reports(name) => Destination::Message,
        _ => Destination::Computation,
    }
}

/// Methods of a `Result` that drop its error unread.
pub fn drops_error(name: &str) -> bool {
    listed(
        "ok is_ok is_err is_ok_and map_or unwrap_or unwrap_or_default",
        name,
    )
}

/// Methods of a `Result` that return its error.
pub fn gives_error(name: &str) -> bool {
    listed("err unwrap_err expect_err", name)
}

/// Methods of a `Result` that give its error to their first closure, for a value.
pub fn handles_error(name: &str) -> bool {
    listed("unwrap_or_else or_else map_or_else", name)
}

/// Ways to write through a shared reference, which no shadow would see.
pub fn writes_through_shared(name: &str) -> bool {
    listed(
        "set replace update borrow_mut lock write store send with with_borrow_mut",
        name,
    )
}

pub fn is_diverging_macro(name: &str) -> bool {
    listed("panic unreachable todo unimplemented", name)
}

/// Macros that show their arguments and return nothing that depends on them.
pub fn is_printing_macro(name: &str) -> bool {
    is_logging_macro(name)
        || listed(
            "print println eprint eprintln assert assert_eq assert_ne debug_assert debug_assert_eq \
             debug_assert_ne anyhow assert_relative_eq assert_abs_diff_eq",
            name,
        )
}

/// The standard macros that are written as statements, and are expressions all the same.
pub fn is_standard_statement(name: &str) -> bool {
    listed(
        "print println eprint eprintln dbg assert assert_eq assert_ne \
         debug_assert debug_assert_eq debug_assert_ne",
        name,
    )
}

/// Whether the name is that of a method of floats, sequences or iterators.
pub fn is_standard(name: &str) -> bool {
    float_method_arity(name).is_some()
        || starts_iteration(name)
        || continues_iteration(name)
        || takes_decision(name)
        || listed(
            "push pop clone to_vec unwrap expect sum product collect fold for_each swap",
            name,
        )
}

/// The methods that a user's trait can hide on some receiver.
pub fn hideable(name: &str) -> Option<Family> {
    let by_family = [
        (
            Family::OfSlice,
            "array_windows as_chunks as_chunks_mut as_flattened as_flattened_mut binary_search \
             binary_search_by binary_search_by_key chunk_by chunks chunks_exact chunks_exact_mut \
             chunks_mut clone_from_slice concat contains copy_from_slice copy_within ends_with \
             fill fill_with first first_chunk first_mut get get_disjoint_mut get_mut is_sorted \
             is_sorted_by is_sorted_by_key iter iter_mut last last_chunk last_mut partition_point \
             rchunks repeat reverse rotate_left rotate_right select_nth_unstable_by sort sort_by \
             sort_by_cached_key sort_by_key sort_unstable sort_unstable_by sort_unstable_by_key \
             split_at split_at_checked split_at_mut split_first split_first_chunk split_first_mut \
             split_last split_last_chunk split_last_mut starts_with swap swap_with_slice to_vec \
             windows",
        ),
        (
            Family::OfVec,
            "pop remove swap_remove split_off drain dedup truncate",
        ),
        (
            Family::OfIterator,
            "next next_back nth nth_back find rfind find_map any all position rposition try_fold",
        ),
        (
            Family::OfOption,
            "unwrap expect unwrap_or unwrap_or_else unwrap_or_default map map_or map_or_else \
             and_then",
        ),
    ];
    let found = by_family.into_iter().find(|(_, names)| listed(names, name));
    found.map(|(family, _)| family)
}

/// Methods of a `String` or a buffer of bytes that return its text.
pub fn keeps_text(name: &str) -> bool {
    listed(
        "as_str as_bytes as_slice as_ref clone to_string to_owned into trim trim_start trim_end",
        name,
    )
}

/// Methods of a `String` or a writer whose result does not hold its text.
pub fn ignores_text(name: &str) -> bool {
    name.starts_with("write") || listed("len is_empty flush push push_str clear", name)
}

pub fn is_cell(name: &str) -> bool {
    name.starts_with("Atomic") || listed("Cell RefCell OnceCell Mutex RwLock", name)
}

/// The macros of logging crates, whose names a user may have taken too.
pub fn is_logging_macro(name: &str) -> bool {
    listed("trace debug info warn error", name)
}

//! The notation of scalar rules.

/// Declares rules: `name(operands) -> result = value, [partials];`.
///
/// After the partials may come a property of [`Rule`](crate::number::Rule), as in `, HAS_KINK`, or
/// `where degrees = [..]` with an `Option` for each operand.
macro_rules! scalar_rules {
    ($(
        $name:ident($($x:ident),+) -> $y:pat_param = $value:expr, [$($partial:expr),+]
        $(, $property:ident)? $(where degrees = $degrees:expr)?;
    )*) => {$(
        #[allow(non_camel_case_types, reason = "generated code names a rule as the user does")]
        pub struct $name;

        #[allow(unused_variables, reason = "a partial need not read every operand")]
        impl $crate::number::Rule<{ [$(stringify!($x)),+].len() }> for $name {
            $(const $property: bool = true;)?
            $crate::rules::float::scalar_rules!(@degrees [$($x),+] $($degrees)?);

            #[inline]
            fn value([$($x),+]: [f64; [$(stringify!($x)),+].len()]) -> f64 {
                $value
            }

            #[inline]
            fn partial<N: $crate::number::Number>(
                index: usize,
                [$($x),+]: [N; [$(stringify!($x)),+].len()],
                $y: N,
            ) -> N {
                let mut position = 0..;
                $(if position.next() == Some(index) {
                    return $partial;
                })+
                unreachable!()
            }
        }
    )*};
    (@degrees $operands:tt) => {};
    (@degrees [$($x:ident),+] $degrees:expr) => {
        const HAS_DEGREES: bool = true;

        #[inline]
        fn degree(index: usize, [$($x),+]: [f64; [$(stringify!($x)),+].len()]) -> Option<f64> {
            $degrees[index]
        }
    };
}
pub(crate) use scalar_rules;

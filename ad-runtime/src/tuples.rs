//! Repeats an impl for tuples of every length up to 24.

/// Calls `$apply!` once for each length, with two type names and an index for each part.
macro_rules! for_each_tuple {
    ($apply:ident) => {
        for_each_tuple!($apply []
            A0 B0 0 A1 B1 1 A2 B2 2 A3 B3 3 A4 B4 4 A5 B5 5 A6 B6 6 A7 B7 7 A8 B8 8 A9 B9 9
            A10 B10 10 A11 B11 11 A12 B12 12 A13 B13 13 A14 B14 14 A15 B15 15 A16 B16 16 A17 B17 17
            A18 B18 18 A19 B19 19 A20 B20 20 A21 B21 21 A22 B22 22 A23 B23 23
        );
    };
    ($apply:ident [$($done:tt)*]) => {
        $apply!($($done)*);
    };
    ($apply:ident [$($done:tt)*] $part:ident $other:ident $index:tt $($rest:tt)*) => {
        $apply!($($done)*);
        for_each_tuple!($apply [$($done)* $part $other $index] $($rest)*);
    };
}

//! Shorthand for rules whose body gives a pose, or something that converts to one.
//!
//! A parameter `as pose` is a `Pose` in the body, and the other kinds are as for matrices. The body
//! may give a rotation in any form, and is given the workspace as `|ws|`.

macro_rules! taken_for {
    (pose $type:ty) => { <$type as Posed>::Shadow<M> };
    ($kind:ident $type:ty) => { taken!($kind) };
}

macro_rules! cotangent_for {
    (pose $type:ty) => { crate::shadow::Cot<<$type as Posed>::Shadow<M>> };
    ($kind:ident $type:ty) => { () };
}

/// Binds each argument to the shadow that stands at its position.
macro_rules! bind_each {
    (@ pose $call:ident $shadow:ident $value:ident)
        => { Posed::__pose::<M>($value, &$call.cx, $shadow) };
    (@ $kind:ident $call:ident $shadow:ident $value:ident) => { Bind::bind($shadow, $value) };
    ($call:ident, [$($before:tt)*]) => {};
    ($call:ident, [$($before:tt)*] $argument:ident $kind:ident $($rest:tt)*) => {
        let ($($before,)* shadow, ..) = $call.shadows;
        let $argument = bind_each!(@ $kind $call shadow $argument);
        bind_each!($call, [$($before)* _] $($rest)*);
    };
}

/// Runs a body on the arguments, and gives the places of its result.
macro_rules! places_of {
    (
        $output:ty,
        $call:ident,
        $($argument:ident = $value:expr, $kind:ident;)* |$ws:pat_param| $body:expr
    ) => {{
        let ($ws, $($argument,)*) = (&*$call.cx, $($value,)*);
        bind_each!($call, [] $($argument $kind)*);
        <$output as Made>::__places::<M>(&$call.cx, $body.into())
    }};
}

macro_rules! posed_functions {
    ($(impl[$($generics:tt)*] $owner:ty $(where $bounds:tt)? {$($functions:tt)*})*) => {
        $(posed_functions!(@ [$($generics)*] $owner, [$($bounds)?] $($functions)*);)*
    };
    (@ $generics:tt $owner:ty, $bounds:tt) => {};
    (@ [$($generics:tt)*] $owner:ty, [$([$($bounds:tt)*])?]
        fn $name:ident $([$($own:tt)*])? (
            $($argument:ident: $type:ty as $kind:ident),*
        ) -> $output:ty
        $(where [$($own_bounds:tt)*])? { |$ws:pat_param| $body:expr }
        $($rest:tt)*
    ) => {
        #[rules]
        impl<$($generics)*> $owner $(where $($bounds)*)? {
            fn $name<$($($own)*,)? M: Mode>(
                $($argument: $type,)*
                call: Call<M, ($(taken_for!($kind $type),)*)>,
            ) -> (
                $output,
                <$output as Made>::Shadow<M>,
                MadeBy<$output, ($(cotangent_for!($kind $type),)*), M>
            )
            $(where $($own_bounds)*)?
            {
                let replay = Replay::begin(&call.cx);
                let places =
                    places_of!($output, call, $($argument = &$argument, $kind;)* |$ws| $body);
                let value: $output = Self::$name($($argument),*);
                let shadow = value.__shadow(&call.cx, places);
                (value, shadow, replay)
            }
        }
        posed_functions!(@ [$($generics)*] $owner, [$([$($bounds)*])?] $($rest)*);
    };
}

/// The receiver is written `[&] name` for `&self`, and `name` for `self`.
macro_rules! posed_methods {
    (impl[$($generics:tt)*] $trait:ident for $owner:ty $(where [$($bounds:tt)*])? {$(
        fn $name:ident(
            $([$borrow:tt])? $this:ident $(, $argument:ident: $type:ty as $kind:ident)*
        ) -> $output:ty
        $(where [$($own_bounds:tt)*])? { |$ws:pat_param| $body:expr }
    )*}) => {
        #[rules($trait)]
        impl<$($generics)*> $owner $(where $($bounds)*)? {$(
            fn $name<M: Mode>(
                $($borrow)? self,
                $($argument: $type,)*
                call: Call<M, (taken_for!(pose $owner), $(taken_for!($kind $type),)*)>,
            ) -> (
                $output,
                <$output as Made>::Shadow<M>,
                MadeBy<$output, (cotangent_for!(pose $owner), $(cotangent_for!($kind $type),)*), M>,
            )
            $(where $($own_bounds)*)?
            {
                let replay = Replay::begin(&call.cx);
                let places = places_of!(
                    $output,
                    call,
                    $this = &self,
                    pose;
                    $($argument = &$argument, $kind;)* |$ws| $body
                );
                let value: $output = self.$name($($argument),*);
                let shadow = value.__shadow(&call.cx, places);
                (value, shadow, replay)
            }
        )*}
    };
}

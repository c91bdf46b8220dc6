//! The compiler behind `ad-runtime`. Use the macros through that crate.

#![warn(missing_docs)]

mod analysis;
mod compile;
mod configurations;
mod declarations;
mod derivative;
mod differentiate;
mod emit;
mod ir;
mod items;
mod long;
mod lower;
mod names;
mod passes;
mod rules;
mod source;
mod types;

use proc_macro::TokenStream;

/// Differentiates a function, or each function of an `impl` block, a trait or an inline module.
///
/// The item itself is left as it is. A free function `f` gains a companion of the same name, with
/// `f::grad`, `f::value_and_grad`, `f::vjp`, `f::jvp`, `f::jacobian`, `f::hvp`, `f::hessian` and
/// `f::explain`. Annotated functions and methods can call each other.
///
/// | option | meaning |
/// | --- | --- |
/// | `wrt(a, b)` | the parameters to differentiate; without it, all of them |
/// | `scratch(work)` | `&mut` buffers that may hold differentiated values, but get no gradient |
/// | `out(dy)` | `&mut` buffers that are the result |
/// | `skip` | leaves one function of an annotated block plain |
/// | `foreign` | restates methods or functions that exist elsewhere, and emits none |
/// | `derivative = f`, `vjp = f`, `jvp = f` | a rule to use in place of the body |
/// | `checkpoint` | the reverse pass runs the function again, and saves only its arguments |
/// | `find_nan` | the gradient panics at the step that makes it NaN or infinite |
#[proc_macro_attribute]
pub fn differentiate(options: TokenStream, item: TokenStream) -> TokenStream {
    items::differentiate(options.into(), item.into()).into()
}

/// Makes a closure differentiable. What it captures is constant.
///
/// The result has the methods of a function's companion, on `&self`. Each parameter needs its type,
/// and `wrt(..)`, `scratch(..)` and `out(..)` go before the closure:
/// `differentiable!(wrt(p), |p: &[f64], t: f64| energy(&x, p, t))`.
#[proc_macro]
pub fn differentiable(input: TokenStream) -> TokenStream {
    items::differentiable(input.into()).into()
}

/// Makes a `DifferentiableFn`: a closure that can be kept in constant data, and called on
/// differentiated values.
///
/// Each parameter needs its type, and all of them are differentiated. What it captures is constant.
/// With `const` before a closure that captures nothing, it makes a `DifferentiableFnPtr`.
#[proc_macro]
pub fn differentiable_fn(input: TokenStream) -> TokenStream {
    items::differentiable_fn(input.into()).into()
}

/// Declares the runtime's own derivative rules. Not part of the public interface.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn rules(options: TokenStream, item: TokenStream) -> TokenStream {
    rules::expand(options.into(), item.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Makes a struct or enum differentiable, and declares its tangent type, `NameTangent`.
///
/// The tangent has the same fields and variants, each holding its own tangent. A field marked
/// `#[differentiable(skip)]` is a constant of any type, and is left out.
///
/// For another crate's struct, derive it on a wrapper and list the public fields:
/// `#[differentiable(fields(x: f64, y: f64))] struct Point(geometry::Point);`. The wrapper
/// dereferences to that struct.
#[proc_macro_derive(Differentiable, attributes(differentiable))]
pub fn derive_differentiable(item: TokenStream) -> TokenStream {
    items::derive::expand(item.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

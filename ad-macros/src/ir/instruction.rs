//! Instructions: the user's code, and what it means for derivatives.

use proc_macro2::{Ident, Literal, Span, TokenStream};

use quote::quote;

use super::{BlockId, Graph, LoopId, Range, Ty, ValueId, VariableId, Within};

#[derive(Clone)]
pub struct Instruction {
    pub op: Op,
    pub result: Option<ValueId>,
    /// Statements of the user's, which run first.
    pub code: TokenStream,
    /// The user's value of the result: an expression after `code`, or for an operation that
    /// computes it, the name and type to bind it to.
    pub value: TokenStream,
    pub block: BlockId,
    pub span: Span,
}

#[derive(Clone)]
pub enum Op {
    /// Code through which no derivative flows.
    Plain,
    /// The same for an expression, whose value gets this name. Its temporaries live to the end of the
    /// region.
    Hold(Ident),
    /// Code that runs as written and may call differentiated closures, which use the workspace.
    Observe,

    // On primitives whose types are known.
    Arithmetic(Arithmetic, Vec<ValueId>),
    /// A float method, by the name of its rule.
    Rule(Ident, Vec<ValueId>, Receiver),
    /// An operation on or to integers and booleans that can be repeated.
    Pure(Pure, Vec<ValueId>),
    Copy(ValueId),
    /// The length of an array, which the type of this expression gives.
    Length(TokenStream),
    Counter(LoopId),
    /// A variable that keeps pace with the loop's counter, and was `initial` before the loop. Each
    /// step is the product of the lengths of `ranges`.
    Induction {
        of: LoopId,
        initial: ValueId,
        offset: u8,
        ranges: Vec<Range>,
    },
    /// The float that a branch gave. The source is its number, if active, and `choices` says what
    /// each path brought, if that is known for all.
    Merge {
        source: Option<ValueId>,
        choices: Vec<(BlockId, ValueId)>,
    },
    /// The current value of a mutable variable, or its length. The source is its number, if active.
    Read {
        variable: VariableId,
        declared: BlockId,
        source: Option<ValueId>,
        expression: TokenStream,
    },
    /// Panics unless the user's value is still this one, which was read before the loop.
    Unchanged(ValueId),
    /// `result += source` or `result -= source`.
    Accumulate(Arithmetic, ValueId),
    /// `variable += 1`, on an integer.
    Increment(VariableId),
    /// Finds the adjoints of a slice of floats.
    Handle(Sequence),
    /// The handle is a constant if the slice is.
    LoadElement {
        handle: ValueId,
        index: ValueId,
    },
    StoreElement {
        handle: ValueId,
        index: ValueId,
        source: ValueId,
    },
    /// `slice[index] += source` or `slice[index] -= source`.
    AccumulateElement {
        handle: ValueId,
        index: ValueId,
        sign: Arithmetic,
        source: ValueId,
    },

    /// Reads one float of an array that travels by value. `copy` has the same floats.
    LoadEntry {
        entry: Entry,
        copy: Option<ValueId>,
    },
    /// Writes one float of the result, which is such an array, or with a sign adds to it.
    StoreEntry {
        indices: Vec<ValueId>,
        sign: Option<Arithmetic>,
        source: ValueId,
    },
    /// Copies such an array, or at least its rows up to the highest of these.
    CopyEntries {
        array: ValueId,
        rows: Vec<ValueId>,
    },

    // On shadows.
    /// The result becomes the constant shadow of the array that the user's value builds.
    BlankArray,
    /// Gives the element of the result at this index its shadow.
    Put(ValueId, Input),
    /// Converts to the result's shadow, whatever that is.
    Convert(Input),
    /// Converts a shadow by this function of the runtime, under the guard that is the user's value.
    Recast(TokenStream, Input),
    /// Gives the result the canonical shadow of the user's value, or failing that the input's.
    Settle(Input),
    /// As `Settle`, if one of these functions can write an active value through its argument at
    /// that position. Otherwise the result stays a constant.
    SettleIfWritten(Vec<(syn::Path, usize)>),
    /// Gives the result this shadow.
    Declare(TokenStream),
    /// Refuses an active shadow where the macro took the value for an integer.
    AssertConstant(Input),
    /// Notes that this array, if it is one, lasts as long as the constant parameter does.
    Lend(TokenStream, ValueId),
    /// Gives the elements of a sequence's shadow the type of the second.
    Holds(ValueId, ValueId),
    /// The result becomes a constant, or a `Vec` of this many constants, to be filled in.
    Blank(Option<usize>),
    Fill(Literal, Literal, Input),
    Tuple(Vec<Input>),
    Wrap(Variant, Input),
    /// The bits or text of an active value.
    Lose,
    Access(Access, End),
    Write(Access, Input),
    /// Reads a variable that lives in the arena.
    Load(ValueId),
    Store(ValueId, ValueId),
    /// Puts a shadow in a new slot, for a closure to capture.
    Spill(Input),
    Operate {
        operator: Ident,
        operands: [(TokenStream, Input); 2],
    },
    Call(Box<Call>),
    /// The shadow of a closure. Its code stands wherever the user's value is used.
    Closure(Box<Closure>),
    /// A function as an argument.
    Callable(syn::Path),
    IntoStream(TokenStream, Input),
    Advance(TokenStream),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Neg,
}

#[derive(Clone)]
pub enum Pure {
    Binary(syn::BinOp),
    Unary(syn::UnOp),
    Cast(TokenStream),
    /// A method of integers, such as `min`.
    Method(Ident),
    /// An integer that a guard has shown to be a `usize`, as one.
    Index,
}

/// Whether a float method is surely the standard one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Receiver {
    Exact,
    Uncertain,
}

impl Pure {
    /// Whether it is `+`, `-`, `*` or `/` with a float for its result, which any width can compute.
    pub fn is_arithmetic_on(&self, result: &Ty) -> bool {
        use syn::BinOp::{Add, Div, Mul, Sub};
        result.is_float() && matches!(self, Self::Binary(Add(_) | Sub(_) | Mul(_) | Div(_)))
    }

    /// The operation as an expression.
    pub fn apply(&self, operands: &[&TokenStream]) -> TokenStream {
        let (first, rest) = (operands[0], &operands[1..]);
        match self {
            Self::Binary(op) => quote!(#first #op #(#rest)*),
            Self::Unary(op) => quote!(#op #first),
            Self::Cast(ty) => quote!(#first as #ty),
            Self::Method(name) => quote!(#first.#name(#(#rest),*)),
            Self::Index => quote!(__rt::as_index(&#first)),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Variant {
    Success,
    Failure,
}

/// The shadow of an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Inert,
    /// A constant that lasts as long as this parameter does.
    Lasting(ValueId),
    Value(ValueId),
}

/// One float of an array, or of nested arrays, whose shadow travels by value.
#[derive(Clone)]
pub struct Entry {
    pub array: ValueId,
    /// Outermost first.
    pub indices: Vec<ValueId>,
    /// The user's variable or its field, which is the array or borrows it.
    pub place: TokenStream,
    pub variable: VariableId,
    pub declared: BlockId,
}

/// A place or a pattern's variable, as a path from a root.
#[derive(Clone)]
pub struct Access {
    pub root: Root,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy)]
pub enum Root {
    Held(Input),
    Slot(ValueId),
}

#[derive(Clone)]
pub enum Step {
    /// The keys of the variant and of the field.
    Field(Literal, Literal),
    Star,
    /// `base` is borrowed already. `known` says that it only finds a part: of a slice, a `Vec`, or
    /// an array by a single index.
    Subscript {
        base: TokenStream,
        index: TokenStream,
        known: bool,
        /// Whether the base may be of a generic type, which has only its `IndexRule`.
        may_be_generic: bool,
    },
    FromStart(usize),
    FromEnd(usize),
    Rest {
        before: usize,
        after: usize,
    },
    /// Readies a sequence of this length for a slice pattern.
    Open(TokenStream),
    /// Goes on from a copy, if this expression is `Yes`.
    Detach(TokenStream),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Read,
    Receiver,
    Borrow,
    /// The slot itself, to be read and then written.
    Slot,
    Bind,
}

#[derive(Clone)]
pub struct Sequence {
    pub access: Access,
    /// The user's place.
    pub place: TokenStream,
    /// The same, as a place that can be borrowed as a slice of floats.
    pub floats: TokenStream,
    /// The variable at its root and where that is declared, if the place is a path from one.
    pub variable: Option<(VariableId, BlockId)>,
    pub within: Within,
    /// The subscripts on the way, if all are tracked integers.
    pub indices: Option<Vec<ValueId>>,
    pub written: bool,
}

#[derive(Clone)]
pub struct Call {
    pub callee: Callee,
    /// A receiver comes first.
    pub arguments: Vec<(TokenStream, Input)>,
    /// Whether every shadow may turn out to be a constant's, so that the original must be at hand.
    pub gated: bool,
    /// Whether it can change nothing active, so that only its result matters.
    pub reads_only: bool,
    /// The arguments that it may own or borrow mutably, and so overwrite.
    pub surrendered: Vec<ValueId>,
    /// The positions of the arguments that are active only if the closure around the call was given
    /// something active, each with a bit for the closure's parameters that it depends on.
    pub given: Vec<(usize, u32)>,
}

#[derive(Clone)]
pub enum Callee {
    Method {
        name: Ident,
        turbofish: Vec<TokenStream>,
        result_infers: bool,
        /// The path that the user called it by, where its name alone may be ambiguous.
        by_path: Option<TokenStream>,
        passing: Passing,
        /// Whether it is named like a float's, and the user's call may mean another method.
        may_be_hidden: Option<Hidden>,
        /// The positions of the `&mut` arguments that are constants if the twin takes them for
        /// such.
        offered: Vec<usize>,
        /// Whether the receiver is a temporary without a slot, which the twin may take by `&mut`.
        is_lent: bool,
    },
    Free(syn::Path, Vec<Generic>),
    Associated(syn::ExprPath, Vec<Generic>),
    /// A variable or field that holds a closure.
    Value(TokenStream, Input),
    /// Code that the reverse pass runs again.
    Checkpoint(Box<super::Checkpoint>),
}

/// The floats on which a trait of the user's can hide a method that has a rule.
#[derive(Clone, Copy)]
pub enum Hidden {
    /// The method is inherent.
    BehindReference,
    /// The method is another trait's, which need not be in scope.
    Anywhere,
}

/// An argument in the turbofish of a twin.
#[derive(Clone)]
pub enum Generic {
    Type(TokenStream),
    /// Its value, and a type that can hold it.
    Const(TokenStream, TokenStream),
    Inferred,
}

#[derive(Clone)]
pub struct Closure {
    pub graph: Graph,
    /// Stands for the closure in the user's code until emission.
    pub placeholder: Ident,
    /// Everything up to the body: `move |a: f64, b| -> f64`.
    pub signature: TokenStream,
    pub captures_active: bool,
    /// Whether it changes active state of its own.
    pub owns_state: bool,
}

impl Input {
    pub fn value(self) -> Option<ValueId> {
        match self {
            Self::Value(value) => Some(value),
            Self::Inert | Self::Lasting(_) => None,
        }
    }
}

impl Sequence {
    /// Whether the way to it has a subscript, which may be out of bounds.
    pub fn has_subscripts(&self) -> bool {
        !self.indices.as_ref().is_some_and(Vec::is_empty)
    }

    /// Whether two are the same path from the same variable.
    pub fn is_same_place(&self, other: &Self) -> bool {
        (self.variable, &self.indices) == (other.variable, &other.indices)
            && self.place.to_string() == other.place.to_string()
    }
}

impl Access {
    /// The shadow or the slot that it starts from.
    pub fn start(&self) -> Option<ValueId> {
        match self.root {
            Root::Held(input) => input.value(),
            Root::Slot(slot) => Some(slot),
        }
    }

    /// The value whose by-value cotangent the path reaches into.
    pub fn held(&self) -> Option<ValueId> {
        match self.root {
            Root::Held(input) => input.value(),
            Root::Slot(_) => None,
        }
    }

    /// Whether it goes through sequences of known types, and through no field.
    pub fn only_subscripts(&self) -> bool {
        let is_known = |step: &Step| {
            matches!(
                step,
                Step::Star | Step::FromStart(_) | Step::Subscript { known: true, .. }
            )
        };
        self.steps.iter().all(is_known)
    }

    /// Whether it may call the twin of an `Index` impl, or move an array's cotangent to the arena.
    pub fn may_call(&self) -> bool {
        self.steps.iter().any(|step| {
            matches!(
                step,
                Step::Subscript { known: false, .. } | Step::Rest { .. }
            )
        })
    }
}

impl Op {
    /// The graph that it holds.
    pub fn inner_graph(&mut self) -> Option<&mut Graph> {
        match self {
            Self::Closure(closure) => Some(&mut closure.graph),
            Self::Call(call) => match &mut call.callee {
                Callee::Checkpoint(checkpoint) => Some(&mut checkpoint.graph),
                _ => None,
            },
            _ => None,
        }
    }

    /// The shadows that it takes, in the order in which its pullback returns their cotangents.
    pub fn inputs(&self) -> Vec<Input> {
        match self {
            Self::Convert(input)
            | Self::Recast(_, input)
            | Self::Fill(_, _, input)
            | Self::Wrap(_, input)
            | Self::Write(_, input)
            | Self::Spill(input)
            | Self::Put(_, input)
            | Self::IntoStream(_, input) => vec![*input],
            Self::Tuple(inputs) => inputs.clone(),
            Self::Operate { operands, .. } => operands.iter().map(|operand| operand.1).collect(),
            Self::Call(call) => call.arguments.iter().map(|argument| argument.1).collect(),
            _ => Vec::new(),
        }
    }

    /// The values to which it can pass a cotangent.
    pub fn sources(&self) -> Vec<ValueId> {
        match self {
            Self::Arithmetic(_, operands) | Self::Rule(_, operands, _) => operands.clone(),
            Self::Copy(source)
            | Self::Accumulate(_, source)
            | Self::StoreElement { source, .. }
            | Self::AccumulateElement { source, .. }
            | Self::StoreEntry { source, .. }
            | Self::Store(_, source) => vec![*source],
            Self::LoadEntry { entry, .. } => vec![entry.array],
            Self::Read { source, .. } | Self::Merge { source, .. } => {
                source.iter().copied().collect()
            }
            Self::Access(access, _) => access.held().into_iter().collect(),
            _ => self.inputs().into_iter().filter_map(Input::value).collect(),
        }
    }

    /// The value through which it finds adjoints in the arena.
    pub fn pointer(&self) -> Option<ValueId> {
        match self {
            Self::Handle(sequence) => sequence.access.held(),
            // A closure that a call returned has captured that call's arguments.
            Self::Call(call) => match &call.callee {
                Callee::Value(_, closure) => closure.value(),
                _ => None,
            },
            op => op.element().map(|element| element.0),
        }
    }

    /// Every shadow, slot or handle that it reads.
    pub fn reached(&self) -> Vec<ValueId> {
        let root = match self {
            Self::Access(access, _)
            | Self::Write(access, _)
            | Self::Handle(Sequence { access, .. }) => access.start(),
            Self::Load(slot) | Self::Store(slot, _) => Some(*slot),
            op => op.pointer(),
        };
        self.sources().into_iter().chain(root).collect()
    }

    /// Whether its reverse must run even if nothing reads the result: it writes to the arena, or
    /// runs a twin, which may.
    pub fn has_effect(&self) -> bool {
        match self {
            Self::Access(access, _) => access.may_call(),
            Self::StoreElement { .. }
            | Self::AccumulateElement { .. }
            | Self::Write(..)
            | Self::Store(..)
            | Self::Spill(_)
            | Self::Operate { .. }
            | Self::Call(_)
            | Self::IntoStream(..)
            | Self::Advance(_) => true,
            _ => false,
        }
    }

    /// Whether its forward step returns a pullback, which has to be saved.
    pub fn has_pullback(&self) -> bool {
        matches!(
            self,
            Self::Convert(_)
                | Self::Recast(..)
                | Self::Fill(..)
                | Self::Access(..)
                | Self::Write(..)
                | Self::Operate { .. }
                | Self::Call(_)
                | Self::IntoStream(..)
                | Self::Advance(_)
        )
    }

    /// The handle and index of an operation on one float of a slice.
    pub fn element(&self) -> Option<(ValueId, ValueId)> {
        match *self {
            Self::LoadElement { handle, index }
            | Self::StoreElement { handle, index, .. }
            | Self::AccumulateElement { handle, index, .. } => Some((handle, index)),
            _ => None,
        }
    }
}

/// How a method's receiver gets past the gate to the twin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    /// The twin is asked how it takes its receiver, which gives the best error if there is no twin.
    Asked,
    /// As `Asked` if the call is gated, and else as written: the runtime likely has this rule.
    Standard,
    /// As written. The call is never gated, so the twin must take constants too.
    Direct,
    Shared,
    Unique,
}

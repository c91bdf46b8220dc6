//! Statements and expressions.

use proc_macro2::{Ident, TokenStream};
use syn::Lifetime;

use super::{Intrinsic, Local};
use crate::ir::{BlockId, Graph, InstructionId, Jump, Kind, LoopId, Pure, ValueId};

pub type Code = Vec<Statement>;

#[derive(Clone)]
pub enum Statement {
    // The source's own code.
    /// The user's statements in an instruction. They may do anything.
    User(InstructionId),
    Control(Box<Control>),
    /// Leaves each of the jump's loops through its epilogue and its finish.
    Break(Jump),
    /// The last instruction of the block has run.
    End(BlockId),
    /// An instruction's operation on shadows, and where its pullback goes.
    Operation(InstructionId, Option<Local>),

    // Code that stands in the derivative's tables.
    Forward(InstructionId),
    Reverse(InstructionId),
    ReverseLoop(LoopId),
    /// The reverse of the iteration of a fused loop that has just run.
    ReverseIteration(LoopId),
    /// Pushes that iteration's record instead. If the condition holds, it then pops and reverses
    /// all that wait.
    ReverseBatch(LoopId, Expr),

    // Locals.
    /// `let mut`. The expression reads nothing that a neighbouring declaration declares.
    Declare(Local, Expr),
    Let(Local, Expr),
    /// Takes a tuple of this many cotangents apart.
    Split(usize, Expr),
    Set(Local, Expr),
    /// Adds to the adjoint of a value.
    Add(ValueId, Expr),
    Do(Expr),
    /// The reverse of a write that passes no cotangent on. Passes must still see that it is live.
    Nothing,

    // Saved data.
    /// Pushes a pullback, or a loop's record.
    Push(Local),
    Pop(Local),
    /// Writes a loop's record to the reserved room, at its count.
    Write(LoopId, Expr),
    /// Reads a loop's record from there, at its iteration.
    Read(LoopId, Expr),
    /// Copies what is saved of a block into its group.
    Pack(BlockId),
    Unpack(BlockId),

    If(Expr, Code, Code),
    /// Code that is wanted only if either pass reads the local. It has no scope of its own.
    Serving(Local, Code),
}

/// A block, a branch or a loop of the source.
#[derive(Clone)]
pub struct Control {
    /// The pattern that takes its value.
    pub binding: Option<TokenStream>,
    pub form: Form,
    /// The code in each pair of braces, and the user's value of it.
    pub regions: Vec<(Code, TokenStream)>,
}

#[derive(Clone)]
pub enum Form {
    Scope(Option<Lifetime>),
    If(TokenStream),
    /// The scrutinee, and of each arm the pattern and how many regions it has: two with a guard.
    Match(TokenStream, Vec<(TokenStream, usize)>),
    LetElse(TokenStream),
    Loop(LoopId),
}

#[derive(Clone)]
pub enum Expr {
    Local(Local),
    /// A local that the operation changes.
    Place(Local),
    /// A literal or a named constant of the source.
    Literal(ValueId),
    Bool(bool),
    Index(usize),
    Text(String),
    /// A temporary of the user's, which is only read.
    Temporary(TokenStream),
    /// Any other expression of the user's. It may do anything.
    User(TokenStream),
    /// The rule of a float method or an operator.
    Rule(Ident),
    /// Names the type of a local, which only rustc knows.
    TypeOf(Local),
    /// A group that holds nothing.
    EmptyGroup(BlockId),
    Apply(Intrinsic, Vec<Expr>),
    Pure(Box<Pure>, Vec<Expr>),
    Block(Code, Box<Expr>),
}

impl From<Local> for Expr {
    fn from(local: Local) -> Self {
        Self::Local(local)
    }
}

impl Intrinsic {
    pub fn of(self, operands: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::Apply(self, operands.into_iter().collect())
    }
}

impl Expr {
    /// A value, which is written out if it is a literal.
    pub fn value(graph: &Graph, value: ValueId) -> Self {
        match graph.values[value].kind {
            Kind::Literal(_) => Self::Literal(value),
            _ => Local::Value(value).into(),
        }
    }

    /// This expression for `value` as an operand of a rule, which may be the exponent of `powi`.
    pub fn into_number(self, graph: &Graph, value: ValueId) -> Self {
        if graph.values[value].ty.peeled().is_float() {
            self
        } else {
            Intrinsic::Exponent.of([self])
        }
    }

    pub fn is_positive(count: impl Into<Self>) -> Self {
        Intrinsic::Less.of([Self::Index(0), count.into()])
    }

    pub fn plus(self, offset: usize) -> Self {
        match offset {
            0 => self,
            _ => Intrinsic::Add.of([self, Self::Index(offset)]),
        }
    }

    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Apply(_, operands) | Self::Pure(_, operands) => operands,
            _ => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Apply(_, operands) | Self::Pure(_, operands) => operands,
            _ => &mut [],
        }
    }

    /// Visits the operands, and then the expression. It does not enter a block.
    pub fn visit<'e>(&'e self, visit: &mut dyn FnMut(&'e Self)) {
        for operand in self.operands() {
            operand.visit(visit);
        }
        visit(self);
    }

    /// As [`visit`](Self::visit).
    pub fn rewrite(&mut self, rewrite: &mut dyn FnMut(&mut Self)) {
        for operand in self.operands_mut() {
            operand.rewrite(rewrite);
        }
        rewrite(self);
    }
}

impl Statement {
    /// `if condition { code }`
    pub fn when(condition: Expr, code: Code) -> Self {
        Self::If(condition, code, Vec::new())
    }

    pub fn expr(&self) -> Option<&Expr> {
        match self {
            Self::Declare(_, expr)
            | Self::Let(_, expr)
            | Self::Split(_, expr)
            | Self::Set(_, expr)
            | Self::Add(_, expr)
            | Self::Do(expr)
            | Self::Write(_, expr)
            | Self::Read(_, expr)
            | Self::ReverseBatch(_, expr)
            | Self::If(expr, ..) => Some(expr),
            _ => None,
        }
    }

    pub fn expr_mut(&mut self) -> Option<&mut Expr> {
        match self {
            Self::Declare(_, expr)
            | Self::Let(_, expr)
            | Self::Split(_, expr)
            | Self::Set(_, expr)
            | Self::Add(_, expr)
            | Self::Do(expr)
            | Self::Write(_, expr)
            | Self::Read(_, expr)
            | Self::ReverseBatch(_, expr)
            | Self::If(expr, ..) => Some(expr),
            _ => None,
        }
    }

    /// Visits the code directly inside it, which leaves out what stands in a table.
    pub fn each_inner(&mut self, visit: &mut dyn FnMut(&mut Code)) {
        match self {
            Self::Control(control) => {
                for (code, _) in &mut control.regions {
                    visit(code);
                }
            }
            Self::If(_, yes, no) => {
                visit(yes);
                visit(no);
            }
            Self::Serving(_, code) => visit(code),
            _ => {}
        }
    }
}

/// Rewrites the expressions of statements that do not nest.
pub fn rewrite_exprs(code: &mut Code, rewrite: &mut dyn FnMut(&mut Expr)) {
    for expr in code.iter_mut().filter_map(Statement::expr_mut) {
        expr.rewrite(rewrite);
    }
}

/// Keeps the statements that `keep` accepts, at any depth. It sees the inner ones first.
pub fn retain(code: &mut Code, keep: &mut dyn FnMut(&mut Statement) -> bool) {
    code.retain_mut(|statement| {
        statement.each_inner(&mut |inner| retain(inner, keep));
        keep(statement)
    });
}

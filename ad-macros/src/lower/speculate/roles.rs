//! What a loop seems to take the places around it for, judged by how it uses them.
//!
//! The walk goes backwards, from uses to declarations. It only proposes: a wrong role makes a guard
//! fail, and the general copy of the loop then runs.

use quote::ToTokens;
use syn::{BinOp, Block, Expr, ExprMethodCall, Pat, Stmt, UnOp};

use crate::lower::infer::{is_arithmetic, is_comparison};
use crate::lower::syntax::{self, bare, is_compound_assignment, last_segment};
use crate::lower::vocabulary;

#[derive(Clone, PartialEq)]
pub enum Role {
    /// Nothing that it is used for tells.
    Open,
    Float,
    /// An integer, a flag or a record.
    Other,
    Sequence(Box<Role>),
    /// A sequence of floats that is also indexed by row and column.
    Matrix,
    Tuple(Vec<Role>),
}

impl Role {
    fn sequence(self) -> Self {
        Self::Sequence(Box::new(self))
    }

    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Sequence(a), Self::Sequence(b)) => a.join(*b).sequence(),
            (Self::Open, role) | (role, Self::Open) => role,
            (Self::Matrix, Self::Sequence(of)) | (Self::Sequence(of), Self::Matrix)
                if matches!(*of, Self::Open | Self::Float) =>
            {
                Self::Matrix
            }
            (a, b) if a == b => a,
            _ => Self::Other,
        }
    }

    fn part(&self, index: usize) -> Self {
        match self {
            Self::Tuple(parts) => parts.get(index).cloned().unwrap_or(Self::Open),
            Self::Open => Self::Open,
            _ => Self::Other,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    Read,
    /// Assigned by its name.
    Assigned,
    /// Changed through a subscript, an iterator or a pointer.
    Changed,
}

/// A name from outside the loop, or a path of fields from one.
pub struct Outer {
    pub place: Expr,
    /// The name and then the fields.
    pub path: Vec<String>,
    pub role: Role,
    pub usage: Usage,
}

#[derive(Default)]
pub struct Roles {
    pub outer: Vec<Outer>,
    /// The names that the loop declares.
    pub declared: Vec<String>,
    /// Whether it has code that a copy could not stand in for, or would not speed up.
    pub is_irregular: bool,
}

/// The spelling of a name or a path of fields.
pub fn path_of(expr: &Expr) -> Option<Vec<String>> {
    match bare(expr) {
        Expr::Path(path) => {
            let name = syntax::as_name(expr);
            let hygiene = syntax::hygiene(last_segment(&path.path).span());
            let text = name.map_or_else(|| path.to_token_stream().to_string(), syntax::spelling);
            Some(vec![text + " " + &hygiene])
        }
        Expr::Field(field) => {
            let member = field.member.to_token_stream().to_string();
            Some([path_of(&field.base)?, vec![member.replace("r#", "")]].concat())
        }
        _ => None,
    }
}

impl Roles {
    pub fn read(&mut self, expr: &Expr, role: Role) {
        self.visit(expr, role, Usage::Read);
    }

    pub fn visit(&mut self, expr: &Expr, role: Role, usage: Usage) {
        let through = if usage == Usage::Read {
            usage
        } else {
            Usage::Changed
        };
        if let Some(path) = path_of(expr) {
            return self.note(bare(expr), path, role, usage);
        }
        match bare(expr) {
            Expr::Lit(_) | Expr::Continue(_) | Expr::Break(syn::ExprBreak { expr: None, .. }) => {}
            Expr::Field(field) => self.visit(&field.base, Role::Other, through),
            Expr::Index(index) => {
                let base = match bare(&index.index) {
                    Expr::Range(_) => role.join(Role::Open.sequence()),
                    Expr::Tuple(pair) if pair.elems.len() == 2 => {
                        role.sequence().join(Role::Matrix)
                    }
                    Expr::Tuple(_) | Expr::Array(_) | Expr::Reference(_) => Role::Other,
                    _ => role.sequence(),
                };
                self.read(&index.index, Role::Other);
                self.visit(&index.expr, base, through);
            }
            Expr::Reference(reference) if reference.mutability.is_some() => {
                self.visit(&reference.expr, role, Usage::Changed);
            }
            Expr::Reference(reference) => self.read(&reference.expr, role),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.visit(&unary.expr, role, through);
            }
            Expr::Unary(unary) => self.read(&unary.expr, role),
            Expr::Cast(cast) => self.read(&cast.expr, Role::Other),
            Expr::Binary(binary) => self.binary(binary, role),
            Expr::Assign(assign) => {
                self.visit(&assign.left, Role::Float, Usage::Assigned);
                self.read(&assign.right, Role::Float);
            }
            Expr::Range(range) => {
                (range.start.iter().chain(&range.end)).for_each(|end| self.read(end, Role::Other));
            }
            Expr::Tuple(tuple) if usage == Usage::Read => {
                for (index, part) in tuple.elems.iter().enumerate() {
                    self.read(part, role.part(index));
                }
            }
            Expr::Repeat(repeat) => self.read(&repeat.expr, Role::Float),
            Expr::Block(block) => self.block(&block.block, role),
            Expr::If(branch) => {
                (branch.else_branch.iter()).for_each(|other| self.read(&other.1, role.clone()));
                self.block(&branch.then_branch, role);
                self.read(&branch.cond, Role::Other);
            }
            Expr::ForLoop(looping) => {
                let item = self.scoped(|this| {
                    this.block(&looping.body, Role::Open);
                    this.declare(&looping.pat)
                });
                self.items(&looping.expr, item);
            }
            Expr::Call(call) => {
                let of_floats = syntax::callee(call).and_then(syntax::qualifier);
                let role = match of_floats.is_some_and(|of| of == "f64" || of == "f32") {
                    true => Role::Float,
                    false => Role::Other,
                };
                (call.args.iter()).for_each(|argument| self.read(argument, role.clone()));
            }
            Expr::MethodCall(call) => self.method(call, role),
            _ => self.is_irregular = true,
        }
    }

    fn note(&mut self, place: &Expr, path: Vec<String>, role: Role, usage: Usage) {
        match self.outer.iter_mut().find(|outer| outer.path == path) {
            Some(outer) => {
                outer.role = role.join(outer.role.clone());
                outer.usage = usage.max(outer.usage);
            }
            None => self.outer.push(Outer {
                place: place.clone(),
                path,
                role,
                usage,
            }),
        }
    }

    /// Ends the scope of a pattern's variables, and gives the role of what it matches.
    fn declare(&mut self, pattern: &Pat) -> Role {
        match pattern {
            Pat::Ident(binding) if binding.subpat.is_none() => {
                let name = &binding.ident;
                let path = path_of(&syn::parse_quote!(#name)).expect("it is a name");
                let uses = self.outer.extract_if(.., |outer| outer.path[0] == path[0]);
                let role = |outer: Outer| match outer.path.len() {
                    1 => outer.role,
                    _ => Role::Other,
                };
                let role = uses.map(role).fold(Role::Open, Role::join);
                self.declared.extend(path);
                role
            }
            Pat::Reference(syn::PatReference { pat, .. })
            | Pat::Paren(syn::PatParen { pat, .. })
            | Pat::Type(syn::PatType { pat, .. }) => self.declare(pat),
            Pat::Tuple(tuple) => {
                Role::Tuple(tuple.elems.iter().map(|part| self.declare(part)).collect())
            }
            Pat::Wild(_) => Role::Open,
            _ => {
                self.is_irregular = true;
                Role::Other
            }
        }
    }

    /// Walks `inside`, whose declarations hide nothing that comes after it.
    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let later = std::mem::take(&mut self.outer);
        let result = inside(self);
        for outer in later {
            self.note(&outer.place, outer.path, outer.role, outer.usage);
        }
        result
    }

    fn block(&mut self, block: &Block, role: Role) {
        self.scoped(|this| {
            for statement in block.stmts.iter().rev() {
                match statement {
                    Stmt::Expr(tail, None) => this.read(tail, role.clone()),
                    Stmt::Expr(expr, _) => this.read(expr, Role::Open),
                    Stmt::Local(local) if local.attrs.is_empty() => match &local.init {
                        Some(init) if init.diverge.is_none() => {
                            let role = this.declare(&local.pat);
                            this.read(&init.expr, role);
                        }
                        _ => this.is_irregular = true,
                    },
                    _ => this.is_irregular = true,
                }
            }
        });
    }

    fn binary(&mut self, binary: &syn::ExprBinary, role: Role) {
        let (left, op) = (&binary.left, binary.op);
        let role = match op {
            _ if is_compound_assignment(op) => Role::Float,
            _ if is_comparison(op) => Role::Open,
            BinOp::And(_) | BinOp::Or(_) => Role::Other,
            _ if is_arithmetic(op) && role != Role::Other => Role::Float,
            _ => Role::Other,
        };
        let usage = match is_compound_assignment(op) {
            true => Usage::Assigned,
            false => Usage::Read,
        };
        self.read(&binary.right, role.clone());
        self.visit(left, role, usage);
    }

    fn method(&mut self, call: &ExprMethodCall, role: Role) {
        let (name, receiver) = (call.method.to_string(), &*call.receiver);
        let mut arguments =
            |role: Role| call.args.iter().for_each(|it| self.read(it, role.clone()));
        match name.as_str() {
            "nrows" | "ncols" => self.read(receiver, Role::Open),
            "len" => {
                // A vector's own `len` may be its norm.
                self.is_irregular |= role == Role::Float;
                self.read(receiver, Role::Open.sequence());
            }
            "min" | "max" | "abs" | "clamp" if role == Role::Other => {
                arguments(Role::Other);
                self.read(receiver, Role::Other);
            }
            _ if vocabulary::float_method_arity(&name) == Some(call.args.len()) => {
                arguments(if name == "powi" {
                    Role::Other
                } else {
                    Role::Float
                });
                self.read(receiver, Role::Float);
            }
            "push" => {
                arguments(Role::Float);
                self.visit(receiver, Role::Other, Usage::Changed);
            }
            "extend" if call.args.len() == 1 => self.items(&call.args[0], Role::Float),
            "sum" | "product" | "collect" => self.items(receiver, Role::Float),
            "fold" | "for_each" => {
                let item = self.closure(call, Role::Float);
                self.items(receiver, item);
                if call.args.len() == 2 {
                    self.read(&call.args[0], Role::Float);
                }
            }
            _ => {
                arguments(Role::Other);
                self.read(receiver, Role::Other);
            }
        }
    }

    /// The role of the last parameter of the closure that `call` takes.
    fn closure(&mut self, call: &ExprMethodCall, result: Role) -> Role {
        let Some(Expr::Closure(closure)) = call.args.last().map(bare) else {
            // A function such as `f64::max`.
            return Role::Float;
        };
        self.scoped(|this| {
            this.read(&closure.body, result);
            let roles: Vec<_> = closure.inputs.iter().map(|it| this.declare(it)).collect();
            roles.last().cloned().unwrap_or(Role::Open)
        })
    }

    /// Walks an iterator whose items have this role.
    fn items(&mut self, expr: &Expr, item: Role) {
        let call = match bare(expr) {
            Expr::MethodCall(call) => call,
            Expr::Range(_) => return self.read(expr, Role::Other),
            other => return self.read(other, item.sequence()),
        };
        let (name, receiver) = (call.method.to_string(), &*call.receiver);
        let usage = if name.ends_with("_mut") {
            Usage::Changed
        } else {
            Usage::Read
        };
        if !matches!(name.as_str(), "zip" | "map" | "filter") {
            (call.args.iter()).for_each(|argument| self.read(argument, Role::Other));
        }
        match (name.trim_end_matches("_mut"), call.args.first()) {
            ("iter", _) => self.visit(receiver, item.sequence(), usage),
            ("windows" | "chunks" | "chunks_exact", _) => {
                self.visit(receiver, item.join(Role::Open.sequence()), usage);
            }
            ("zip", Some(other)) => {
                self.items(other, item.part(1));
                self.items(receiver, item.part(0));
            }
            ("enumerate", _) => self.items(receiver, item.part(1)),
            ("map", _) => {
                let item = self.closure(call, item);
                self.items(receiver, item);
            }
            ("filter", _) => {
                let item = self.closure(call, Role::Other).join(item);
                self.items(receiver, item);
            }
            ("copied" | "cloned" | "skip" | "take" | "rev" | "step_by", _) => {
                self.items(receiver, item);
            }
            _ => self.read(receiver, Role::Other),
        }
    }
}

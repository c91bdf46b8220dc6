//! How the source nests: the shape in which the forward pass is emitted.

use proc_macro2::TokenStream;
use syn::Lifetime;

use super::{BlockId, InstructionId, LoopId};

/// The contents of a pair of braces.
#[derive(Clone, Default)]
pub struct Region {
    pub nodes: Vec<Node>,
    /// The user's value of the region.
    pub tail: TokenStream,
}

#[derive(Clone)]
pub enum Node {
    Instruction(InstructionId),
    /// The block's last instruction has run.
    Leave(BlockId),
    /// `let #binding = #node;`
    Let(TokenStream, Box<Node>),
    Scope(Option<Lifetime>, Region),
    /// The condition may be a `let`.
    If(TokenStream, Region, Region),
    Match(TokenStream, Vec<Arm>),
    /// `#statement else { #region };`
    LetElse(TokenStream, Region),
    Loop {
        id: LoopId,
        header: Header,
        label: Lifetime,
        /// What `continue` breaks out of.
        body_label: Lifetime,
        body: Region,
    },
    Jump(Jump),
}

#[derive(Clone)]
pub struct Arm {
    pub pattern: TokenStream,
    pub guard: Option<Region>,
    pub body: Region,
}

#[derive(Clone)]
pub enum Header {
    Forever,
    For {
        pattern: TokenStream,
        iterator: TokenStream,
    },
}

/// `break #label #value`
#[derive(Clone)]
pub struct Jump {
    pub from: BlockId,
    /// The loops that it leaves, innermost first.
    pub leaves: Vec<LoopId>,
    pub label: Lifetime,
    pub value: TokenStream,
}

impl Node {
    /// The regions directly inside it.
    pub fn regions(&self) -> Vec<&Region> {
        match self {
            Self::Instruction(_) | Self::Leave(_) | Self::Jump(_) => Vec::new(),
            Self::Let(_, inner) => inner.regions(),
            Self::Scope(_, body) | Self::LetElse(_, body) | Self::Loop { body, .. } => vec![body],
            Self::If(_, yes, no) => vec![yes, no],
            Self::Match(_, arms) => arms
                .iter()
                .flat_map(|arm| arm.guard.iter().chain([&arm.body]))
                .collect(),
        }
    }
}

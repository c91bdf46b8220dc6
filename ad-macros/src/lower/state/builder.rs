//! Appends to a graph and to its nesting together.

use std::collections::HashMap;

use proc_macro2::{Span, TokenStream};
use quote::quote;

use crate::ir::{
    Block, BlockId, Graph, Instruction, InstructionId, Kind, LoopId, Node, Op, Region, Repr,
    Terminator, Ty, Value, ValueId, VariableId,
};
use crate::lower::control::join::Target;

/// How many [`Op::Hold`] a region takes. Thousands would overflow the compiler's stack.
const MOST_NESTING: usize = 100;

pub struct Builder {
    pub graph: Graph,
    /// The regions that are open, innermost last.
    regions: Vec<Region>,
    /// How many more [`Op::Hold`] each takes.
    nesting: Vec<usize>,
    /// `None` after a jump or a panic. Code that cannot be reached is left out.
    current: Option<BlockId>,
    pub level: Option<LoopId>,
    /// What `break`, `continue` and `return` can reach, innermost last.
    pub targets: Vec<Target>,
    /// The active variables that may have been moved, in order.
    pub moves: Vec<VariableId>,
    /// What has been found in each variable since it last may have changed.
    pub frozen: HashMap<VariableId, Found>,
}

/// The number or the handle that a block has found for a place, or for its element at an index.
type Found = HashMap<(BlockId, String, Option<ValueId>), ValueId>;

impl Builder {
    pub fn new(depth: usize) -> Self {
        let mut builder = Self {
            graph: Graph {
                depth,
                ..Graph::default()
            },
            regions: vec![Region::default()],
            // The generated code after the body needs its locals.
            nesting: vec![0],
            current: None,
            level: None,
            targets: Vec::new(),
            moves: Vec::new(),
            frozen: HashMap::new(),
        };
        builder.start(Vec::new(), Span::call_site());
        builder
    }

    pub fn is_reachable(&self) -> bool {
        self.current.is_some()
    }

    /// The current block, or in unreachable code any block.
    pub fn block(&self) -> BlockId {
        self.current.unwrap_or(BlockId::ENTRY)
    }

    /// Starts a block. The terminators of its predecessors are the caller's to set.
    pub fn start(&mut self, predecessors: Vec<BlockId>, span: Span) -> BlockId {
        let block = Block {
            instructions: Vec::new(),
            predecessors,
            terminator: Terminator::Diverge,
            level: self.level,
            span,
        };
        *self.current.insert(self.graph.blocks.push(block))
    }

    /// Starts the block that each of `sources` goes to, if there are any.
    pub fn merge(&mut self, sources: Vec<BlockId>, span: Span) {
        if !sources.is_empty() {
            let merged = self.start(sources.clone(), span);
            for source in sources {
                self.graph.blocks[source].terminator = Terminator::Goto(merged);
            }
        }
    }

    /// Ends the current block, which diverges unless it is given a terminator.
    pub fn end(&mut self) -> Option<BlockId> {
        let block = self.current.take()?;
        self.node(Node::Leave(block));
        Some(block)
    }

    /// Goes on in a new block if this one is long. The reverse of each has braces of its own, and
    /// thousands of `let`s between one pair overflow the compiler's stack.
    pub fn split_long_block(&mut self, span: Span) {
        const LONGEST: usize = 256;
        if self.graph.blocks[self.block()].instructions.len() > LONGEST {
            let ended = self.end();
            self.merge(ended.into_iter().collect(), span);
        }
    }

    /// Ends the current block after code that never returns.
    pub fn diverge(&mut self) {
        self.current = None;
    }

    pub fn node(&mut self, node: Node) {
        self.regions
            .last_mut()
            .expect("a region is open")
            .nodes
            .push(node);
    }

    pub fn open_region(&mut self) {
        self.regions.push(Region::default());
        self.nesting.push(MOST_NESTING);
    }

    pub fn replace_nesting(&mut self, nesting: usize) -> usize {
        std::mem::replace(self.nesting.last_mut().expect("a region is open"), nesting)
    }

    pub fn can_nest(&self) -> bool {
        self.nesting.last() > Some(&0)
    }

    /// Whether the region takes another [`Op::Hold`], which is then counted.
    pub fn nest(&mut self) -> bool {
        let left = self.replace_nesting(0);
        self.replace_nesting(left.saturating_sub(1));
        left > 0
    }

    pub fn close_region(&mut self, tail: TokenStream) -> Region {
        self.nesting.pop();
        Region {
            tail,
            ..self.regions.pop().expect("a region is open")
        }
    }

    pub fn value(&mut self, repr: Repr, ty: Ty, kind: Kind, span: Span) -> ValueId {
        let block = self.block();
        self.graph.values.push(Value {
            repr,
            ty,
            kind,
            block,
            span,
        })
    }

    fn push(
        &mut self,
        op: Op,
        result: Option<ValueId>,
        code: TokenStream,
        value: TokenStream,
        span: Span,
    ) -> Option<InstructionId> {
        let block = self.current?;
        let id = self.graph.instructions.push(Instruction {
            op,
            result,
            code,
            value,
            block,
            span,
        });
        self.graph.blocks[block].instructions.push(id);
        self.node(Node::Instruction(id));
        Some(id)
    }

    /// Adds statements of the user's.
    pub fn plain(&mut self, code: TokenStream, span: Span) -> Option<InstructionId> {
        self.effect(Op::Plain, code, span)
    }

    /// Adds `let #pattern = #value;`. If `value` is the temporary that a scope has just been given
    /// to, the pattern takes its place, so that the twin nests no more `let`s than the function
    /// does.
    pub fn bind(&mut self, pattern: TokenStream, value: &TokenStream, span: Span) {
        let last = self
            .regions
            .last_mut()
            .and_then(|region| region.nodes.last_mut());
        let is_of_value = |binding: &TokenStream| {
            let after_mut = binding.clone().into_iter().nth(1);
            after_mut.is_some_and(|name| name.to_string() == value.to_string())
        };
        let code = match last {
            Some(Node::Let(binding, _)) if is_of_value(binding) => {
                *binding = pattern;
                TokenStream::new()
            }
            _ => quote!(let #pattern = #value;),
        };
        // Even when empty, this keeps the next `let` from taking the user's variable for a
        // temporary.
        self.plain(code, span);
    }

    /// Adds an instruction without a result.
    pub fn effect(&mut self, op: Op, code: TokenStream, span: Span) -> Option<InstructionId> {
        self.push(op, None, code, TokenStream::new(), span)
    }

    /// Adds an instruction that assigns to `target`, whose user's value is `value`.
    pub fn assign(&mut self, op: Op, target: ValueId, value: TokenStream, span: Span) {
        self.push(op, Some(target), TokenStream::new(), value, span);
    }

    /// Adds an instruction that defines a new value.
    pub fn define(
        &mut self,
        op: Op,
        (repr, ty): (Repr, Ty),
        code: TokenStream,
        value: TokenStream,
        span: Span,
    ) -> ValueId {
        let result = self.value(repr, ty, Kind::Assigned, span);
        if let Some(instruction) = self.push(op, Some(result), code, value, span) {
            self.graph.values[result].kind = Kind::Defined(instruction);
        }
        result
    }

    pub fn leave_function(&mut self, shadow: ValueId, value: TokenStream) {
        if let Some(block) = self.end() {
            self.graph.blocks[block].terminator = Terminator::Return;
            self.graph.exit = Some((shadow, block));
            self.regions[0].tail = value;
        }
    }

    pub fn take_graph(&mut self) -> Graph {
        self.graph.body = self.regions.pop().expect("the body is open");
        std::mem::take(&mut self.graph)
    }
}

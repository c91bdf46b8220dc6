//! Checks what every pass relies on, so that a fault of ours is an error and not a wrong gradient.

use super::{BlockId, Graph, Kind, Node, Region, Terminator};

/// Describes the first broken invariant.
pub fn verify(graph: &Graph) -> Result<(), String> {
    edges(graph)?;
    definitions(graph)?;
    let mut nested = Vec::new();
    flatten(&graph.body, &mut nested);
    let mut listed: Vec<_> = graph
        .blocks
        .iter()
        .flat_map(|(_, block)| block.instructions.clone())
        .collect();
    listed.sort_unstable();
    if nested
        .iter()
        .all(|instruction| listed.binary_search(instruction).is_ok())
    {
        Ok(())
    } else {
        Err("the nesting holds an instruction that no block does".into())
    }
}

fn edges(graph: &Graph) -> Result<(), String> {
    for (id, block) in graph.blocks.iter() {
        if id != BlockId::ENTRY && block.predecessors.is_empty() {
            return Err(format!("{id} is unreachable"));
        }
        for successor in block.terminator.successors(graph) {
            let goes_round = matches!(block.terminator, Terminator::Repeat(of, _)
                if graph.loops[of].first == successor);
            if !goes_round
                && (successor <= id || !graph.blocks[successor].predecessors.contains(&id))
            {
                return Err(format!(
                    "the edge from {id} to {successor} is out of order or not recorded"
                ));
            }
        }
    }
    Ok(())
}

fn definitions(graph: &Graph) -> Result<(), String> {
    let mut defined = graph
        .values
        .map(|value| !matches!(value.kind, Kind::Defined(_)));
    for (id, block) in graph.blocks.iter() {
        for &instruction in &block.instructions {
            let instruction = &graph.instructions[instruction];
            if instruction.block != id {
                return Err(format!(
                    "an instruction of {id} says that it is in {}",
                    instruction.block
                ));
            }
            if let Some(early) = instruction
                .op
                .sources()
                .into_iter()
                .find(|&source| !defined[source])
            {
                return Err(format!("{early} is used in {id} before it is defined"));
            }
            if let Some(result) = instruction.result {
                defined[result] = true;
            }
        }
    }
    Ok(())
}

fn flatten(region: &Region, instructions: &mut Vec<super::InstructionId>) {
    for mut node in &region.nodes {
        while let Node::Let(_, inner) = node {
            node = inner;
        }
        match node {
            Node::Instruction(id) => instructions.push(*id),
            other => other
                .regions()
                .into_iter()
                .for_each(|region| flatten(region, instructions)),
        }
    }
}

#[cfg(test)]
mod tests {
    use quote::quote;
    use syn::parse_quote;

    use super::verify;
    use crate::ir::{BlockId, Graph, Terminator};
    use crate::source::{Parameter, Role, Source};

    /// `fn(x: f64) -> f64 { if x > 0.0 { x * x } else { 1.0 } }`
    fn branching() -> Graph {
        let x = Parameter {
            name: parse_quote!(x),
            pattern: parse_quote!(x),
            ty: parse_quote!(f64),
            role: Role::Differentiated,
        };
        let source = Source {
            checkpoint: None,
            find_nan: false,
            parameters: vec![x],
            output: parse_quote!(f64),
            output_shadow: Some(quote!(Real)),
            has_captures: false,
            self_type: None,
            body: &parse_quote!({ if x > 0.0 { x * x } else { 1.0 } }),
            generics: &syn::Generics::default(),
            scalars: Vec::new(),
            has_generic_sequences: false,
            shadow_of: &|_| None,
            without: Vec::new(),
        };
        crate::lower::lower(&source).expect("the body is supported")
    }

    #[test]
    fn a_branch_lowers_to_a_diamond() {
        let graph = branching();
        assert_eq!(verify(&graph), Ok(()));
        let text = graph.to_string();
        let ends: Vec<_> = text
            .lines()
            .map(str::trim)
            .filter(|line| !line.contains('=') && !line.ends_with(':'))
            .collect();
        assert_eq!(
            ends,
            [
                "if v3 block1 else block2",
                "goto block3",
                "goto block3",
                "return v8"
            ],
            "{text}"
        );
    }

    #[test]
    fn an_edge_that_goes_down_is_found() {
        let mut graph = branching();
        graph.blocks[BlockId(2)].terminator = Terminator::Goto(BlockId(1));
        assert!(verify(&graph).is_err_and(|fault| fault.contains("from block2 to block1")));
    }

    #[test]
    fn a_use_before_its_definition_is_found() {
        let mut graph = branching();
        graph.blocks[BlockId(1)].instructions.reverse();
        assert!(verify(&graph).is_err_and(|fault| fault.contains("before it is defined")));
    }
}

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
            let goes_round = matches!(block.terminator, Terminator::Repeat(turn, _) if graph.loops[turn].first == successor);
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

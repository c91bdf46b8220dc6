//! Statements, and the source's own control flow.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

use super::Emitter;
use super::names::{LOCALS_IN_A_LET, Owner};
use crate::derivative::{Code, Control, Expr, Form, Local, OfLoop, Statement};
use crate::ir::{BlockId, InstructionId, LoopId, Op};

impl Emitter<'_> {
    pub(super) fn code(&mut self, code: &[Statement]) -> TokenStream {
        self.region(code, &TokenStream::new())
    }

    /// `code`, and after it the expression `tail`.
    fn region(&mut self, code: &[Statement], tail: &TokenStream) -> TokenStream {
        let is_declaration = |statement: &Statement| matches!(statement, Statement::Declare(..));
        // What stands before each `match` that holds temporaries, its scrutinee, and its binding.
        let (mut around, mut tokens) = (Vec::new(), TokenStream::new());
        for stretch in code.split_inclusive(|it| matches!(it, Statement::End(_))) {
            let runs = stretch.chunk_by(|a, b| is_declaration(a) && is_declaration(b));
            let runs = runs.flat_map(|run| run.chunks(LOCALS_IN_A_LET));
            let statements: Vec<_> = runs.map(|run| (&run[0], self.statements(run))).collect();
            if let Some(&Statement::End(block)) = stretch.last() {
                tokens.extend(self.declarations(Owner::Block(block)));
            }
            for (statement, printed) in statements {
                if let Statement::Forward(id) = *statement
                    && let Op::Hold(name) = &self.graph.instructions[id].op
                {
                    around.push((std::mem::take(&mut tokens), printed, name));
                } else {
                    // As a whole, since rustc is asked about each token that is iterated.
                    tokens.extend([printed]);
                }
            }
        }
        let nest = |rest, (before, scrutinee, name): (_, _, &Ident)| {
            let here = Span::call_site().located_at(name.span());
            quote_spanned!(here=> #before match #scrutinee { mut #name => { #rest } })
        };
        around.into_iter().rfold(quote!(#tokens #tail), nest)
    }

    /// One statement, or declarations, which share a `let`.
    fn statements(&mut self, run: &[Statement]) -> TokenStream {
        let (mut names, mut values) = (Vec::new(), Vec::new());
        for statement in run {
            let Statement::Declare(local, initial) = statement else {
                return self.statement(statement);
            };
            if let Local::Adjoint(value) = *local {
                self.span = self.graph.values[value].span;
            }
            names.push(self.spell(*local));
            values.push(self.expr(initial));
        }
        quote!(let (#(mut #names,)*) = (#(#values,)*);)
    }

    pub(super) fn statement(&mut self, statement: &Statement) -> TokenStream {
        let derivative = self.derivative;
        let value = statement.expr().map(|expr| self.expr(expr));
        match *statement {
            Statement::User(id) => self.graph.instructions[id].code.clone(),
            Statement::Control(ref control) => self.control(control),
            Statement::Break(ref jump) => self.jump(jump),
            Statement::End(_) | Statement::Nothing => TokenStream::new(),
            Statement::Operation(id, pullback) => self.operation(id, pullback),
            Statement::Forward(id) => self.step(id, &derivative.steps[id].forward),
            Statement::Reverse(id) => self.step(id, &derivative.steps[id].reverse),
            Statement::ReverseLoop(id) => self.reverse_loop(id),
            Statement::ReverseIteration(id) => {
                let pullback = self.code(&derivative.loops[id].pullback);
                quote!({ #pullback })
            }
            Statement::ReverseBatch(id, _) => self.reverse_batch(id, &quote!(#value)),
            Statement::Declare(..) => unreachable!("declarations are printed together"),
            Statement::Let(local, _) => {
                let name = self.spell(local);
                quote!(let #name = #value;)
            }
            Statement::Split(count, _) => {
                let parts = (0..count).map(|index| self.spell(Local::Cotangent(index)));
                quote_spanned!(self.here()=> let (#(#parts,)*) = #value;)
            }
            Statement::Set(local, _) => {
                let name = self.target(local);
                quote!(#name = #value;)
            }
            Statement::Add(to, _) => {
                let adjoint = self.spell(Local::Adjoint(to));
                quote_spanned!(self.here()=> __rt::Cotangent::accumulate(&mut #adjoint, #value);)
            }
            Statement::Do(_) => quote!(#value;),
            Statement::Push(local) => {
                let (cx, lane, contents) = (self.cx(), self.lane_of(local), self.contents(local));
                quote!(#cx.push(#lane, #contents);)
            }
            Statement::Pop(local) => {
                let (lane, contents) = (self.uncaptured_lane(local), self.contents(local));
                let ws = self.ws();
                quote!(let #contents = unsafe { #ws.stack.pop(#lane) };)
            }
            Statement::Write(id, _) => {
                let (cx, record) = (self.cx(), self.record(id));
                let count = self.spell(Local::Loop(id, OfLoop::Count));
                quote!(unsafe { #cx.write_run(#value, #count, #record) };)
            }
            Statement::Read(id, _) => {
                let iteration = self.spell(Local::Loop(id, OfLoop::Iteration));
                let record = self.record(id);
                quote!(let #record = unsafe { #value.read(#iteration) };)
            }
            Statement::Pack(block) => {
                let (group, names) = self.group(block);
                quote!(#group = __rt::Perhaps { record: (#(#names,)*) };)
            }
            Statement::Unpack(block) => {
                let (group, names) = self.group(block);
                quote!(let (#(#names,)*) = unsafe { #group.record };)
            }
            Statement::If(ref condition, ref yes, ref no) => {
                let (has_else, yes, no) = (!no.is_empty(), self.code(yes), self.code(no));
                match condition {
                    Expr::Bool(true) => quote!({ #yes }),
                    _ if has_else => quote!(if #value { #yes } else { #no }),
                    _ => quote!(if #value { #yes }),
                }
            }
            Statement::Serving(_, ref code) => self.code(code),
        }
    }

    fn step(&mut self, id: InstructionId, code: &Code) -> TokenStream {
        self.span = self.graph.instructions[id].span;
        self.code(code)
    }

    /// What a push takes and a pop binds.
    fn contents(&self, local: Local) -> TokenStream {
        match local {
            Local::Loop(id, _) => self.record(id),
            _ => quote::ToTokens::into_token_stream(self.spell(local)),
        }
    }

    fn record(&self, id: LoopId) -> TokenStream {
        let fields = self.derivative.record(Some(id)).into_iter();
        let names = fields.map(|field| self.spell(field));
        quote!((#(#names,)*))
    }

    fn group(&self, block: BlockId) -> (Ident, Vec<Ident>) {
        let names = self.derivative.group(block).map(|local| self.spell(local));
        (self.spell(Local::Group(block)), names.collect())
    }

    fn control(&mut self, control: &Control) -> TokenStream {
        let braces = |(code, tail): &(Code, TokenStream)| {
            let code = self.region(code, tail);
            quote!({ #code })
        };
        let regions: Vec<_> = control.regions.iter().map(braces).collect();
        let mut before = None;
        let value = match &control.form {
            Form::Scope(label) => {
                let label = label.iter();
                quote!(#(#label:)* #(#regions)*)
            }
            Form::If(condition) => quote!(if #condition #(#regions)else*),
            Form::LetElse(statement) => quote!(#statement else #(#regions)*),
            Form::Match(scrutinee, arms) => {
                let mut regions = regions.into_iter();
                let arms = arms.iter().map(|(pattern, count)| {
                    let guard = (*count > 1).then(|| regions.next()).into_iter();
                    let body = regions.next();
                    quote!(#pattern #(if #guard)* => #body)
                });
                quote!(match #scrutinee { #(#arms)* })
            }
            &Form::Loop(id) => {
                let (setup, looping) = self.forward_loop(id);
                before = Some(setup);
                looping
            }
        };
        let binding = control.binding.iter();
        quote!(#before #(let #binding =)* #value;)
    }
}

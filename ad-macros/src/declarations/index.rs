//! The declarations in a source file or a folder, found line by line without parsing it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use syn::ext::IdentExt;
use syn::{Ident, Item};

use super::Namespace;
use super::lines::{Line, heading, lines};

pub fn is_build_output(folder: &Path) -> bool {
    folder.ends_with("target") || folder.join("CACHEDIR.TAG").exists()
}

#[derive(Clone)]
pub struct Declaration {
    namespace: Namespace,
    pub line: usize,
    file: Rc<str>,
    /// Where its attributes start.
    start: usize,
    /// Where its keyword starts.
    offset: usize,
    /// Whether it has `#[differentiate]`, or its block has; for a type, whether it has the derive.
    pub is_annotated: bool,
    /// Whether it has any attribute, which may be ours under another name.
    pub has_attributes: bool,
    /// The type whose `impl` block it stands in. In a trait or a generic block that is empty.
    pub owner: Option<String>,
    /// The trait that this block implements.
    pub of_trait: Option<String>,
    pub is_nested: bool,
    /// Where the `impl` block or the trait that it stands in starts.
    block: Option<usize>,
    /// Where its module starts, or zero.
    module: usize,
}

impl Declaration {
    pub fn is_alias_of_closure(&self) -> bool {
        let alias = self.file[self.offset..].strip_prefix("type ");
        alias.is_some_and(|it| it.split(';').next().is_some_and(|it| it.contains("dyn Fn")))
    }

    pub fn words_of_attributes(&self) -> impl Iterator<Item = &str> {
        code_lines(&self.file[self.start..self.offset]).flat_map(words)
    }

    pub fn has_wrt(&self) -> bool {
        self.words_of_attributes().any(|word| word == "wrt")
    }

    /// Whether it is a function whose `wrt(..)` leaves out this parameter, as does `scratch(..)`.
    pub fn leaves_out(&self, parameter: &Ident) -> bool {
        self.has_wrt() && !(self.words_of_attributes()).any(|word| parameter.unraw() == word)
    }

    /// The name of the trait, if it is an impl.
    pub fn implemented(&self) -> Option<&str> {
        Some(implemented(&self.file[self.offset..])?.0)
    }

    /// The `impl` block or the trait that it stands in, from its keyword to the end of the file.
    pub fn block(&self) -> Option<&str> {
        Some(&self.file[self.block?..])
    }

    /// It too runs on to the end of the file.
    pub fn text(&self) -> &str {
        &self.file[self.offset..]
    }

    pub fn is_visible_in_crate(&self) -> bool {
        let before = &self.file[..self.offset];
        before.ends_with("pub ") || before.ends_with("pub(crate) ")
    }

    pub fn shares_file_with(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.file, &other.file)
    }

    pub fn is_beside(&self, other: &Self) -> bool {
        self.shares_file_with(other) && self.module == other.module
    }

    /// Whether the attribute of its block has `foreign`.
    pub fn is_restated(&self) -> bool {
        let before = self.file[..self.block.unwrap_or(self.offset)].trim_end();
        let attributes = before.lines().rev().map(str::trim);
        (attributes.take_while(|line| line.starts_with("#["))).any(|line| line.contains("(foreign"))
    }

    pub fn parse(&self) -> Option<Item> {
        let (text, mut depth) = (&self.file[self.offset..], 0);
        let end = text.bytes().position(|byte| {
            depth += i32::from(b"{[(".contains(&byte)) - i32::from(b"}])".contains(&byte));
            depth == 0 && b"};".contains(&byte)
        })?;
        let attribute = if self.is_annotated {
            "#[differentiate]"
        } else {
            ""
        };
        syn::parse_str(&format!("{attribute} {}", &text[..=end])).ok()
    }
}

/// The declarations in a file or a folder. It holds text, since tokens die with their expansion.
pub struct Index {
    by_name: HashMap<String, Vec<Declaration>>,
    /// What follows each `use`.
    imports: Vec<String>,
    globs: Vec<String>,
    modules: Vec<String>,
    pub rivalries: super::rivals::Memo,
    built: SystemTime,
}

thread_local! {
    static INDICES: RefCell<HashMap<PathBuf, Rc<Index>>> = RefCell::default();
}

impl Index {
    /// An editor keeps the macro loaded, so an index that is older than `current` is built again.
    pub fn of(path: &Path, current: &Path) -> Rc<Self> {
        let modified = fs::metadata(current).and_then(|file| file.modified());
        let is_fresh = |index: &Rc<Self>| modified.is_ok_and(|time| time <= index.built);
        let known = INDICES.with_borrow(|all| all.get(path).cloned());
        known.filter(is_fresh).unwrap_or_else(|| {
            let mut index = Self {
                by_name: HashMap::new(),
                imports: Vec::new(),
                globs: Vec::new(),
                modules: Vec::new(),
                rivalries: RefCell::default(),
                built: SystemTime::now(),
            };
            index.read(path);
            let index = Rc::new(index);
            INDICES.with_borrow_mut(|all| all.insert(path.to_owned(), Rc::clone(&index)));
            index
        })
    }

    pub fn named(&self, namespace: Namespace, name: &Ident) -> Vec<Declaration> {
        let all = self.by_name.get(&name.to_string()).into_iter().flatten();
        all.filter(|it| it.namespace == namespace)
            .cloned()
            .collect()
    }

    /// In the index of one file, the last declaration that starts no later than `line`.
    pub fn last_before(&self, line: usize) -> Option<&Declaration> {
        let all = self.by_name.values().flatten();
        all.filter(|it| it.line <= line).max_by_key(|it| it.line)
    }

    pub fn impls(&self) -> impl Iterator<Item = &Declaration> {
        let all = self.by_name.values().flatten();
        all.filter(|it| it.namespace == Namespace::Impls)
    }

    /// The glob imports that may bring a name from another file.
    pub fn globs(&self) -> impl Iterator<Item = &str> {
        self.globs.iter().map(String::as_str)
    }

    /// Whether this is the index of the one file that holds `declaration`.
    pub fn is_of_file_with(&self, declaration: &Declaration) -> bool {
        self.by_name
            .values()
            .flatten()
            .next()
            .is_some_and(|it| it.file == declaration.file)
    }

    pub fn imports(&self) -> impl Iterator<Item = &str> {
        self.imports.iter().map(String::as_str)
    }

    pub fn imports_of(&self, name: &Ident) -> Vec<&str> {
        let names_it = |import: &&str| words(import).any(|word| name == word);
        self.imports().filter(names_it).collect()
    }

    /// Whether `import` starts in this crate.
    pub fn is_relative(&self, import: &str) -> bool {
        let first = words(import).next().unwrap_or_default();
        matches!(first, "crate" | "self" | "super") || self.modules.iter().any(|it| it == first)
    }

    fn read(&mut self, path: &Path) {
        if path.extension().is_some_and(|extension| extension == "rs") {
            self.scan(&fs::read_to_string(path).unwrap_or_default().into());
        } else if !path.is_symlink() && !is_build_output(path) {
            for entry in fs::read_dir(path).into_iter().flatten().flatten() {
                self.read(&entry.path());
            }
        }
    }

    fn scan(&mut self, file: &Rc<str>) {
        // Where the attributes of the next item start, and the `impl` block that a line is in.
        let (mut attributes, mut block) = (0, None::<Block>);
        // The indentation of the annotated module that it is in.
        let mut module = None;
        // The indentation, the type and the start of the block that it is in.
        let mut owner = None::<(usize, &str, usize)>;
        // The indentation and the start of each module that it is in.
        let mut modules = Vec::<(usize, usize)>::new();
        for Line {
            number: line,
            indent,
            item,
            end,
        } in lines(file)
        {
            if item.trim().is_empty() || item.starts_with("//") {
                continue;
            }
            let offset = end - item.len();
            let (start, before) = (attributes, &file[attributes..offset]);
            let has = |name| code_lines(before).flat_map(words).any(|word| word == name);
            let starts_block = item.starts_with("impl<") || item.starts_with("impl ");
            let found = heading(item);
            if starts_block || found.is_some() || item.contains([';', '{', '}']) {
                attributes = end;
            }
            if item.starts_with("use ") {
                let import = file[offset + "use ".len()..].split(';').next();
                self.imports.extend(import.map(str::to_owned));
                let leaves_file = |it: &&str| is_glob(it) && (indent == 0 || *it != "super::*");
                self.globs
                    .extend(import.filter(leaves_file).map(str::to_owned));
            }
            let continues_header = item.starts_with("where") || item.starts_with('{');
            owner.take_if(|outer| indent <= outer.0 && !continues_header);
            let outer = owner;
            if starts_block || item.starts_with("trait ") {
                let ty = concrete_owner(&file[offset..]).unwrap_or_default();
                owner = Some((indent, ty, offset));
            }
            module.take_if(|outer| indent <= *outer);
            modules.retain(|outer| indent > outer.0);
            if let Some(rest) = item.strip_prefix("mod ") {
                modules.push((indent, offset));
                self.modules.extend(words(rest).next().map(str::to_owned));
                module = module.or(has("differentiate").then_some(indent));
            }
            // What lies before any other line may be a table of thousands.
            let has_attribute = || (has("differentiate") || module.is_some()) && !has("skip");
            let header = starts_block.then(|| implemented(&file[offset..])).flatten();
            if starts_block {
                block = Some(Block {
                    indent,
                    is_annotated: has_attribute(),
                    implemented: header.map(|it| it.0),
                });
            } else if found.is_some() {
                block.take_if(|block| indent <= block.indent);
            }
            let Some((namespace, name)) = found.or(header.map(|it| (Namespace::Impls, it.1)))
            else {
                continue;
            };
            let is_annotated = match (namespace, &block) {
                (Namespace::Functions, Some(block)) if block.is_operator() => continue,
                (Namespace::Functions, Some(block)) => block.is_annotated && !has("skip"),
                (Namespace::Types, _) => has("Differentiable"),
                _ => has_attribute(),
            };
            let declaration = Declaration {
                namespace,
                line,
                file: Rc::clone(file),
                start,
                offset,
                is_annotated,
                has_attributes: code_lines(before).any(|line| line.contains("#[")),
                owner: outer.map(|it| it.1.to_owned()),
                block: outer.map(|it| it.2),
                module: modules.last().map_or(0, |it| it.1),
                of_trait: block
                    .as_ref()
                    .and_then(|it| Some(it.implemented?.to_owned())),
                is_nested: indent > 0,
            };
            let named = self.by_name.entry(name.to_owned()).or_default();
            named.push(declaration);
        }
    }
}

struct Block<'a> {
    indent: usize,
    is_annotated: bool,
    implemented: Option<&'a str>,
}

impl Block<'_> {
    fn is_operator(&self) -> bool {
        let name = self.implemented.unwrap_or_default();
        ["Add", "Sub", "Mul", "Div", "Rem", "Neg"].contains(&name.trim_end_matches("Assign"))
    }
}

/// Ours brings nothing that the crate could mean.
pub fn is_glob(import: &str) -> bool {
    import.contains('*') && !import.starts_with("ad_runtime")
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter(|line| !line.trim_start().starts_with("//"))
}

/// The names of the trait and the type of the `impl` block that `text` starts with.
fn implemented(text: &str) -> Option<(&str, &str)> {
    let (mut depth, mut start, mut names) = (0, 0, Vec::new());
    // The words outside angle brackets, less those before a `::`.
    for (at, letter) in text[..=text.find('{')?].char_indices() {
        if letter.is_alphanumeric() || letter == '_' {
            continue;
        }
        names.extend((depth == 0 && start < at && letter != ':').then(|| &text[start..at]));
        depth += i32::from(letter == '<') - i32::from(letter == '>' && !text[..at].ends_with('-'));
        start = at + letter.len_utf8();
    }
    match names[..] {
        ["impl", implemented, "for", ty, ..] => Some((implemented, ty)),
        _ => None,
    }
}

/// The type of the `impl` block that `text` starts with, if that is a plain name, or one with the
/// block's own const parameters.
fn concrete_owner(text: &str) -> Option<&str> {
    let header = text.strip_prefix("impl")?.split('{').next()?;
    let (parameters, header) = match header.strip_prefix('<') {
        Some(generic) => generic.split_once('>')?,
        None => ("", header),
    };
    let ty = header.rsplit(" for ").next()?.trim();
    let (name, arguments) = ty.split_once('<').unwrap_or((ty, ""));
    let sizes = (parameters.split_terminator(','))
        .map(|parameter| words(parameter.trim().strip_prefix("const ")?).next());
    let given = words(arguments).filter(|word| !word.is_empty() && *word != "_");
    (words(name).count() == 1 && sizes.eq(given.map(Some))).then_some(name)
}

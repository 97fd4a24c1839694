//! Joins the web page's modules into one script and its style sheets into one, so that a first
//! visit waits for one round trip and not for one at each level of imports.
//!
//! Each module becomes a function that returns its exports. That covers the forms that the page
//! uses, as Prettier lays them out. Any other form, and a cycle of imports, fails the build.

use std::{
    collections::HashMap,
    env, fs,
    hash::{DefaultHasher, Hasher},
    path::{Path, PathBuf},
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=web");
    let (web, site) = (Path::new("web"), Path::new(&env::var("OUT_DIR")?).join("site"));
    let mut script = Script::default();
    script.add(&web.join("main.js"))?;
    let styles = styles(web)?;

    let mut hasher = DefaultHasher::new();
    hasher.write(script.text.as_bytes());
    hasher.write(styles.as_bytes());
    println!("cargo::rustc-env=WEB_VERSION={:016x}", hasher.finish());

    fs::create_dir_all(&site)?;
    fs::write(site.join("main.js"), script.text)?;
    fs::write(site.join("main.css"), styles)?;
    for picture in ["logo.svg", "plait.svg"] {
        fs::copy(web.join(picture), site.join(picture))?;
    }
    Ok(())
}

/// `main.css` only lists the sheets, in order.
fn styles(web: &Path) -> Result<String> {
    let list = fs::read_to_string(web.join("main.css"))?;
    let sheets = list.lines().filter_map(|line| line.strip_prefix("@import \"")?.split_once('"'));
    sheets.map(|(path, _)| Ok(fs::read_to_string(web.join(path))?)).collect()
}

#[derive(Default)]
struct Script {
    text: String,
    /// The constant that holds each module's exports; `None` while its imports are being added.
    modules: HashMap<PathBuf, Option<String>>,
}

impl Script {
    /// Adds a module after those that it imports, and gives the name of its constant.
    fn add(&mut self, path: &Path) -> Result<String> {
        let refuse = |why: &str| format!("{}: {why}", path.display());
        let file = path.canonicalize().map_err(|error| refuse(&error.to_string()))?;
        if let Some(known) = self.modules.get(&file) {
            return Ok(known.clone().ok_or_else(|| refuse("it is in a cycle of imports"))?);
        }
        self.modules.insert(file.clone(), None);

        let source = fs::read_to_string(&file)?;
        let mut lines = source.lines().map(str::trim).filter(|line| !is_comment(line));
        let (mut body, mut exports) = (String::new(), Vec::new());
        while let Some(line) = lines.next() {
            if let Some(start) = line.strip_prefix("import ") {
                let mut import = start.to_owned();
                while !import.ends_with(';') {
                    import += lines.next().ok_or_else(|| refuse("an import does not end"))?;
                }
                let (names, from) = parts_of(&import).ok_or_else(|| refuse(&import))?;
                body += &format!("const {names} = {};", self.add(&file.with_file_name(from))?);
            } else if let Some(declaration) = line.strip_prefix("export ") {
                exports.push(declared_name(declaration).ok_or_else(|| refuse(line))?);
                body += declaration;
            } else {
                body += line;
            }
            body.push('\n');
        }

        let (name, exports) = (format!("${}", self.text.len()), exports.join(", "));
        self.text += &format!("const {name} = (() => {{\n{body}return {{ {exports} }};\n}})();\n");
        self.modules.insert(file, Some(name.clone()));
        Ok(name)
    }
}

/// Whether a line has nothing but a comment, or a part of one.
fn is_comment(line: &str) -> bool {
    let is_whole = line.starts_with("/**") && line.find("*/") == Some(line.len() - 2);
    is_whole
        || ["", "/**", "*", "*/"].contains(&line)
        || line.starts_with("* ")
        || line.starts_with("//")
}

/// What `{ a, b } from "path";` or `* as a from "path";` binds, and the path.
fn parts_of(import: &str) -> Option<(&str, &str)> {
    let (names, from) = import.strip_suffix("\";")?.split_once(" from \"")?;
    let is_list = names.starts_with('{') && !names.contains(" as ");
    Some((names.strip_prefix("* as ").or(is_list.then_some(names))?, from))
}

/// A `let` is not among these, since its importers would not see it change.
fn declared_name(declaration: &str) -> Option<&str> {
    let kinds = ["const ", "function ", "async function ", "class "];
    let rest = kinds.iter().find_map(|kind| declaration.strip_prefix(kind))?;
    rest.split([' ', '(']).next()
}

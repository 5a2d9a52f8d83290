//! Mends a leak in what componentize-py 0.25.1 makes.
//!
//! Its `wit_dylib_pop_list` copies each `bytes` that Python returns and never frees the copy, so a
//! module's memory would grow by every byte it emits. Here each call of it is sent through a new
//! function, which also hands the copy to `wit_dylib_dealloc_bytes`. Check this against a newer
//! release before pinning one: with the leak gone, it would free twice.

use anyhow::{Result, ensure};
use wasm_encoder::{
    BlockType, CodeSection, Component, ComponentSectionId, Function, FunctionSection, MemArg,
    MemArgTarget, Module, RawSection,
    reencode::{self, Reencode, utils},
};
use wasmparser::{
    BinaryReader, CodeSectionReader, FunctionSectionReader, Parser, Payload, TypeRef,
};

pub fn mend(component: &[u8]) -> Result<Vec<u8>> {
    let mut sections = BinaryReader::new(component, 0);
    sections.read_bytes(Component::HEADER.len())?;
    let (mut mended, mut count) = (Component::new(), 0);
    while !sections.eof() {
        let id = sections.read_u8()?;
        let length = sections.read_var_u32()?;
        let data = sections.read_bytes(length as usize)?;
        if id == ComponentSectionId::CoreModule as u8
            && let Some(mut bindings) = Bindings::find(data)?
        {
            let mut module = Module::new();
            bindings.parse_core_module(&mut module, Parser::new(0), data)?;
            mended.section(&RawSection { id, data: module.as_slice() });
            count += 1;
        } else {
            mended.section(&RawSection { id, data });
        }
    }
    ensure!(count == 1, "componentize-py made {count} modules of bindings, where one was expected");
    Ok(mended.finish())
}

/// The core module that calls the leaking function. Fields are indexes.
struct Bindings {
    pop_list: u32,
    pop_list_type: u32,
    dealloc_bytes: u32,
    added: u32,
}

impl Bindings {
    fn find(module: &[u8]) -> Result<Option<Self>> {
        let (mut imports, mut defined) = (Vec::new(), 0);
        for payload in Parser::new(0).parse_all(module) {
            match payload? {
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        let import = import?;
                        if let TypeRef::Func(signature) = import.ty {
                            imports.push((import.name, signature));
                        }
                    }
                }
                Payload::FunctionSection(section) => defined = section.count(),
                _ => {}
            }
        }
        let index = |wanted| imports.iter().position(|&(name, _)| name == wanted);
        let found = index("wit_dylib_pop_list").zip(index("wit_dylib_dealloc_bytes"));
        Ok(found.map(|(pop_list, dealloc_bytes)| Self {
            pop_list: pop_list as u32,
            pop_list_type: imports[pop_list].1,
            dealloc_bytes: dealloc_bytes as u32,
            added: imports.len() as u32 + defined,
        }))
    }

    /// `pop_list(call, type, copy: **u8) -> length`; only a list of bytes has a copy.
    fn pop_list_and_free_later(&self) -> Function {
        let [call, list_type, copy, length] = [0, 1, 2, 3];
        let pointer =
            MemArg { offset: 0, align: 2, target: MemArgTarget::Memory(0), ordering: None };
        let (alignment, after_the_host_has_read_it) = (1, 1);
        let mut function = Function::new([(1, wasm_encoder::ValType::I32)]);
        let mut code = function.instructions();
        code.local_get(call).local_get(list_type).local_get(copy);
        code.call(self.pop_list).local_set(length);
        code.local_get(copy).i32_load(pointer).if_(BlockType::Empty);
        code.local_get(call).local_get(copy).i32_load(pointer).local_get(length);
        code.i32_const(alignment).i32_const(after_the_host_has_read_it).call(self.dealloc_bytes);
        code.end().local_get(length).end();
        function
    }
}

impl Reencode for Bindings {
    type Error = std::convert::Infallible;

    fn instruction<'a>(
        &mut self,
        operator: wasmparser::Operator<'a>,
    ) -> Result<wasm_encoder::Instruction<'a>, reencode::Error> {
        match operator {
            wasmparser::Operator::Call { function_index } if function_index == self.pop_list => {
                Ok(wasm_encoder::Instruction::Call(self.added))
            }
            _ => utils::instruction(self, operator),
        }
    }

    fn parse_function_section(
        &mut self,
        functions: &mut FunctionSection,
        section: FunctionSectionReader<'_>,
    ) -> Result<(), reencode::Error> {
        utils::parse_function_section(self, functions, section)?;
        functions.function(self.pop_list_type);
        Ok(())
    }

    fn parse_code_section(
        &mut self,
        code: &mut CodeSection,
        section: CodeSectionReader<'_>,
    ) -> Result<(), reencode::Error> {
        utils::parse_code_section(self, code, section)?;
        code.function(&self.pop_list_and_free_later());
        Ok(())
    }
}

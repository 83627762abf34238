//! Binary glTF 2.0: meshes, with Y up.

use std::io;

use gltf::binary::{Glb, Header};
use gltf::json::accessor::{ComponentType, GenericComponentType, Type};
use gltf::json::buffer::{Target, View};
use gltf::json::material::{PbrBaseColorFactor, PbrMetallicRoughness, StrengthFactor};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Accessor, Buffer, Index, Material, Node, Root};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::mesh::{Mesh, meshes};
use super::scene::Scene;
use super::terrain::terrain_cell;
use crate::backend::in_parallel;

/// The format counts its bytes in 32 bits.
const MAX_BYTES: usize = 4_000_000_000;
/// Tracks whose meshes are held at a time.
const CHUNK: usize = 16;

pub(super) fn render(scene: &Scene) -> io::Result<Vec<u8>> {
    scene.check_terrains(terrain_cell)?;
    let (mut document, mut nodes) = (Document::default(), Vec::new());
    for tiles in scene.tiles.chunks(CHUNK) {
        for (tile, meshes) in tiles.iter().zip(Vec::from_par_iter(in_parallel(tiles).map(meshes))) {
            let (name, shift) = (&tile.road.name, [tile.shift.x, tile.shift.y]);
            let prefix = if scene.is_tiled { format!("{name}_") } else { String::new() };
            let parts = Vec::from_iter(meshes?.iter().map(|mesh| document.node(&prefix, mesh)));
            let mut extras =
                if scene.is_tiled { json!({ "shift": shift }) } else { json!({ "origin": shift }) };
            if let Some(warning) = &tile.road.warning {
                extras["warning"] = json!(warning);
            }
            if !scene.is_tiled {
                return document.finish(name, parts, &extras);
            }
            let place = [tile.place.x as f32, tile.place.y as f32, 0.0];
            nodes.push(document.group(name, place, parts, &extras)?);
        }
    }
    let origins = Vec::from_iter(scene.tiles.iter().map(|tile| [tile.place.x, tile.place.y]));
    document.finish("tracks", nodes, &json!({ "origins": origins }))
}

/// A rotation, not a mirror image: the road's y runs along glTF's −Z.
fn y_up([x, y, z]: [f32; 3]) -> [f32; 3] {
    [x, z, -y]
}

#[derive(Default)]
pub struct Document {
    root: Root,
    bytes: Vec<u8>,
}

impl Document {
    /// The file, with one scene of these `nodes`.
    pub fn finish(
        self,
        name: &str,
        nodes: Vec<Index<Node>>,
        extras: &Value,
    ) -> io::Result<Vec<u8>> {
        let Self { mut root, bytes } = self;
        let extras = Some(serde_json::value::to_raw_value(extras)?);
        root.scene = Some(root.push(json::Scene {
            name: Some(name.into()),
            nodes,
            extras,
            extensions: None,
        }));
        root.push(Buffer {
            byte_length: bytes.len().into(),
            name: None,
            uri: None,
            extensions: None,
            extras: None,
        });
        root.asset.generator = Some("hairpin".into());
        // `to_vec` works out the length.
        let header = Header { magic: *b"glTF", version: 2, length: 0 };
        Glb { header, json: root.to_vec()?.into(), bin: Some(bytes.into()) }
            .to_vec()
            .map_err(io::Error::other)
    }

    /// A node that moves its `children` to `place`.
    pub fn group(
        &mut self,
        name: &str,
        place: [f32; 3],
        children: Vec<Index<Node>>,
        extras: &Value,
    ) -> io::Result<Index<Node>> {
        if self.bytes.len() > MAX_BYTES {
            return Err(io::Error::other(
                "the scene is past glTF's limit of 4 GB: write fewer tracks",
            ));
        }
        Ok(self.root.push(Node {
            name: Some(name.into()),
            translation: Some(y_up(place)),
            children: Some(children),
            extras: Some(serde_json::value::to_raw_value(extras)?),
            ..Default::default()
        }))
    }

    /// A node of `mesh`, whose name gets the `prefix`.
    pub(super) fn node(&mut self, prefix: &str, mesh: &Mesh) -> Index<Node> {
        let name = Some(format!("{prefix}{}", mesh.name));
        let [positions, normals] = [&mesh.positions, &mesh.normals].map(|vectors| {
            self.accessor(&Vec::from_iter(vectors.iter().copied().map(y_up)), Type::Vec3)
        });
        let [low, high] = mesh.extent();
        let accessor = &mut self.root.accessors[positions.value()];
        accessor.min = Some(json!(y_up([low[0], high[1], low[2]])));
        accessor.max = Some(json!(y_up([high[0], low[1], high[2]])));
        let attributes = [
            (Valid(Semantic::Positions), positions),
            (Valid(Semantic::Normals), normals),
            (Valid(Semantic::TexCoords(0)), self.accessor(&mesh.uvs, Type::Vec2)),
        ];
        let [red, green, blue] = mesh.colour;
        let material = Material {
            name: Some(mesh.name.into()),
            double_sided: true,
            pbr_metallic_roughness: PbrMetallicRoughness {
                base_color_factor: PbrBaseColorFactor([red, green, blue, 1.0]),
                metallic_factor: StrengthFactor(0.0),
                ..Default::default()
            },
            ..Default::default()
        };
        let known = self.root.materials.iter().position(|known| known.name == material.name);
        let primitive = Primitive {
            attributes: attributes.into(),
            indices: Some(self.accessor(mesh.triangles.as_flattened(), Type::Scalar)),
            material: Some(
                known.map_or_else(|| self.root.push(material), |index| Index::new(index as u32)),
            ),
            mode: Valid(Mode::Triangles),
            targets: None,
            extensions: None,
            extras: None,
        };
        let mesh = json::Mesh {
            name: name.clone(),
            primitives: vec![primitive],
            weights: None,
            extensions: None,
            extras: None,
        };
        let mesh = Some(self.root.push(mesh));
        self.root.push(Node { name, mesh, ..Default::default() })
    }

    /// Scalars are indices, and vectors are vertex data.
    fn accessor<T: bytemuck::Pod>(&mut self, values: &[T], shape: Type) -> Index<Accessor> {
        let (component, target) = match shape {
            Type::Scalar => (ComponentType::U32, Target::ElementArrayBuffer),
            _ => (ComponentType::F32, Target::ArrayBuffer),
        };
        let view = self.root.push(View {
            buffer: Index::new(0),
            byte_offset: Some(self.bytes.len().into()),
            byte_length: size_of_val(values).into(),
            byte_stride: None,
            target: Some(Valid(target)),
            name: None,
            extensions: None,
            extras: None,
        });
        self.bytes.extend_from_slice(bytemuck::cast_slice(values));
        self.root.push(Accessor {
            buffer_view: Some(view),
            byte_offset: None,
            count: values.len().into(),
            component_type: Valid(GenericComponentType(component)),
            type_: Valid(shape),
            min: None,
            max: None,
            normalized: false,
            sparse: None,
            name: None,
            extensions: None,
            extras: None,
        })
    }
}

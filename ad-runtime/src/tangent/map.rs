//! Maps. The keys are constants, and the tangent is a map with the same keys.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::boundary::{Boundary, Gather, Life};
use super::flatten::Reader;
use super::{Differentiable, Flatten, view, view_mut};
use crate::number::Mode;
use crate::rules::collections::Table;
use crate::shadow::{Seq, Sharing};
use crate::workspace::Workspace;

fn fingerprint(key: &impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(key)
}

/// Puts entries in an order that depends on the keys alone, which a `HashMap`'s own does not.
fn by_fingerprint<K: Hash, V>(
    entries: impl IntoIterator<Item = (K, V)>,
) -> std::vec::IntoIter<(K, V)> {
    let mut entries: Vec<_> = entries.into_iter().collect();
    entries.sort_by_cached_key(|(key, _)| fingerprint(key));
    entries.into_iter()
}

macro_rules! map {
    ($map:ident<K: $key:ident $(, $hasher:ident)?>, $ordered:path, |$this:pat_param| $empty:expr)
        => {
        impl<K: Hash + Debug, V: Flatten $(, $hasher)?> Flatten for $map<K, V $(, $hasher)?> {
            const __HAS_FLOATS: bool = V::__HAS_FLOATS;
            const __CLONES_EXACTLY: bool = V::__CLONES_EXACTLY;
            const __SHARING: Sharing = Sharing::Parts(|_| V::__SHARING);

            fn __read(&self, reader: &mut impl Reader) {
                if V::__HAS_FLOATS {
                    reader.extent(self.len());
                    for (key, value) in $ordered(self) {
                        reader.extent(fingerprint(key) as usize);
                        reader.entry(key, value);
                    }
                }
            }

            fn __write(&mut self, source: &mut &[f64]) {
                $ordered(self).for_each(|(_, value)| value.__write(source));
            }
        }

        impl<K, V: Differentiable $(, $hasher)?> Differentiable for $map<K, V $(, $hasher)?>
        where
            K: $key + Hash + Clone + Debug + 'static,
            $($hasher: BuildHasher + Clone + 'static,)?
        {
            type Tangent = $map<K, V::Tangent $(, $hasher)?>;
            crate::__viewed_whole!();

            fn zero_tangent(&self) -> Self::Tangent {
                let $this = self;
                let mut tangent = $empty;
                tangent.extend(self.iter().map(|(key, value)| (key.clone(), value.zero_tangent())));
                tangent
            }

            fn __step(&mut self, direction: &Self::Tangent, scale: f64) {
                if V::__HAS_FLOATS {
                    for (key, value) in self {
                        value.__step(view::<V>(&direction[key]), scale);
                    }
                }
            }

            fn __reshape(&self, tangent: &mut Self::Tangent) {
                tangent.retain(|key, _| self.contains_key(key));
                for (key, value) in self {
                    match tangent.get_mut(key) {
                        Some(tangent) => value.__reshape(tangent),
                        None => drop(tangent.insert(key.clone(), value.zero_tangent())),
                    }
                }
            }
        }

        impl<K, V: Boundary<M>, M: Mode $(, $hasher)?> Boundary<M> for $map<K, V $(, $hasher)?>
        where
            K: $key + Hash + Clone + Debug + 'static,
            $($hasher: BuildHasher + Clone + 'static,)?
        {
            fn __enter(
                &self, direction: Option<&Self::Tangent>, life: Life, ws: &Workspace
            ) -> Self::Shadow {
                let direction = direction.filter(|_| V::__HAS_FLOATS);
                let slots = Seq::fresh(self.len(), ws);
                for (index, (key, value)) in $ordered(self).enumerate() {
                    let direction = direction.map(|all| view::<V>(&all[key]));
                    slots.at(index).set(value.__enter(direction, life, ws), ws);
                }
                Table::over($ordered(self).map(|(key, _)| key), slots, ws)
            }

            fn __gather((): (), into: &mut Self::Tangent, from: &mut Gather<'_>) {
                let slots = from.seq::<V::Shadow>(into.len());
                for (index, (_, into)) in $ordered(&mut *into).enumerate() {
                    V::__gather(slots.at(index).withdraw(from.ws), view_mut::<V>(into), from);
                }
                from.skip(Table::<V::Shadow>::words(into.len()));
            }

            fn __slope(table: Self::Shadow, into: &mut Self::Tangent, ws: &Workspace) {
                for (key, into) in into {
                    V::__slope(table.find(key, ws).get(ws), view_mut::<V>(into), ws);
                }
            }

            fn __seed(table: Self::Shadow, seed: &Self::Tangent, ws: &Workspace) {
                for (key, seed) in seed {
                    let slot = table.find(key, ws);
                    slot.deposit(V::__seed(slot.get(ws), view::<V>(seed), ws), ws);
                }
            }
        }
    };
}

map!(BTreeMap<K: Ord>, IntoIterator::into_iter, |_| BTreeMap::new());
map!(HashMap<K: Eq, H>, by_fingerprint, |map| HashMap::with_hasher(map.hasher().clone()));

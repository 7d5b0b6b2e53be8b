//! Linking a policy into the program: `register!`, and what it expands to.

// Only `register!` uses the public items here.
#![allow(missing_docs)]

use schemars::JsonSchema;
use serde::Serialize;

use super::error::ParameterError;
use super::info::{Description, Instances};
use super::schema::schema_of;
use super::setup::Setup;
use crate::model::{Plays, RoleType, Site};

/// Puts a policy in the [`catalog`](crate::catalog), so that scenarios and flags can name it.
///
/// `register!(role, "name", Parameters)`, where the role is one of [`roles`](crate::roles).
/// `Parameters` is a struct with named fields that implements `Clone`, `Default`, `Serialize`,
/// `Deserialize` and `JsonSchema`. Its doc comments are the policy's documentation, its `Default`
/// gives the defaults, and `#[schemars(range(min = .., max = ..))]` on a field is enforced.
///
/// As it stands, the struct is the policy itself, and each site gets a clone: mark its state
/// `#[serde(skip)]`. Four options may follow, in this order:
///
/// - `build = path` names a `fn(&Parameters, &mut Setup) -> Result<Vec<P>, ParameterError>` that
///   makes one policy `P` for each site, or a `fn(&Parameters, &Site) -> Result<P, ParameterError>`
///   that makes the policy of one site.
/// - `partner = "name"` names the Discovery that a scheduler was designed for, or the reverse.
/// - `baseline = true` marks a well-known policy that others are measured against.
/// - `deployment = "text"` marks the policy of a real system, and says which of its settings switch it on.
///
/// ```
/// use gridweave_core::*;
///
/// /// Keeps every job waiting for a while.
/// #[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
/// struct Parameters {
///     /// How long.
///     delay: Span,
/// }
///
/// struct Slow(Span);
///
/// impl Scheduler for Slow {
///     type Message = ();
///     type Timer = ();
///
///     fn on_job(&mut self, _: &mut SchedulerContext<Self>, _: Job) -> Placement {
///         Placement::Later(self.0)
///     }
///
///     fn place(&mut self, _: &mut SchedulerContext<Self>, _: Job, _: &[Candidate]) -> Placement {
///         Placement::Here
///     }
/// }
///
/// fn build(parameters: &Parameters, setup: &mut Setup) -> Result<Vec<Slow>, ParameterError> {
///     Ok(setup.each_site(|_| Slow(parameters.delay)))
/// }
///
/// register!(scheduler, "slow", Parameters, build = build);
///
/// # fn main() -> Result<(), PolicyError> {
/// let policy = Policy::new(Role::Scheduler, "slow")?.with("delay", "90s")?;
/// assert_eq!(policy.parameters()["delay"], "1m 30s");
/// # Ok(()) }
/// ```
///
/// Three marks may be put on the struct or on a field, as in `#[schemars(extend("x-file" = true))]`:
///
/// - `"x-files" = ["model.json"]` on the struct, or `"x-file" = true` on a field that holds a path,
///   declares a file that the policy reads. Saved runs are then used only while it stays the same.
/// - `"x-may-starve" = true` on the struct tells the conformance kit that a job may wait for ever.
/// - `"x-published" = VALUE` on a field gives the value that the policy's paper has.
///
/// A crate's policies are registered only if the program names the crate: `use my_plugin as _;`.
///
/// The registry names a target that Rust 1.95 does not know. This in `Cargo.toml` stops the warning:
///
/// ```toml
/// [lints.rust]
/// unexpected_cfgs = { level = "warn", check-cfg = ['cfg(target_os, values("qnx"))'] }
/// ```
#[macro_export]
macro_rules! register {
    ($role:ident, $name:literal, $parameters:ty $(, partner = $partner:literal)?
        $(, baseline = $baseline:literal)? $(, deployment = $deployment:literal)? $(,)?) => {
        $crate::register!($role, $name, $parameters, build = $crate::__private::clones::<$parameters>
            $(, partner = $partner)? $(, baseline = $baseline)? $(, deployment = $deployment)?);
    };
    ($role:ident, $name:literal, $parameters:ty, build = $build:expr $(, partner = $partner:literal)?
        $(, baseline = $baseline:literal)? $(, deployment = $deployment:literal)? $(,)?) => {
        const _: () = {
            use ::std::result::Result;
            use $crate::__private::{serde, typetag};

            struct Registered($parameters);

            impl serde::Serialize for Registered {
                fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                    serde::Serialize::serialize(&self.0, to)
                }
            }

            impl<'de> serde::Deserialize<'de> for Registered {
                fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                    serde::Deserialize::deserialize(from).map(Self)
                }
            }

            #[typetag::serde(name = concat!(stringify!($role), " ", $name))]
            impl $crate::__private::Factory for Registered {
                fn build(
                    &self,
                    setup: &mut $crate::Setup<'_>,
                ) -> Result<$crate::__private::Instances, $crate::ParameterError> {
                    let built = $crate::__private::Build::call(&$build, &self.0, setup)?;
                    Ok($crate::__private::Instances::new($crate::roles::$role, built))
                }
            }

            $crate::__private::inventory::submit! {
                $crate::__private::Registration {
                    name: $name,
                    package: env!("CARGO_PKG_NAME"),
                    is_baseline: false $(|| $baseline)?,
                    partners: &[$($partner)?],
                    deployments: &[$($deployment)?],
                    describe: || {
                        $crate::__private::describe::<$parameters, $crate::roles::$role, _, _>($build)
                    },
                }
            }
        };
    };
}

/// A linked policy's parameters. Its tag is the role and the name, with a space between them.
#[typetag::serde]
pub trait Factory: Send + Sync {
    fn build(&self, setup: &mut Setup<'_>) -> Result<Instances, ParameterError>;
}

pub struct Registration {
    pub name: &'static str,
    pub package: &'static str,
    pub is_baseline: bool,
    pub partners: &'static [&'static str],
    pub deployments: &'static [&'static str],
    pub describe: fn() -> Description,
}

inventory::collect!(Registration);

/// A function that makes policies `P` from parameters `T`. `Returns` tells its two signatures apart.
#[diagnostic::on_unimplemented(
    message = "`build` must be a `fn(&{T}, &mut Setup) -> Result<Vec<P>, ParameterError>` or a \
               `fn(&{T}, &Site) -> Result<P, ParameterError>`"
)]
pub trait Build<T, P, Returns> {
    fn call(&self, parameters: &T, setup: &mut Setup<'_>) -> Result<Vec<P>, ParameterError>;
}

impl<T, P, F> Build<T, P, Vec<P>> for F
where
    F: Fn(&T, &mut Setup<'_>) -> Result<Vec<P>, ParameterError>,
{
    fn call(&self, parameters: &T, setup: &mut Setup<'_>) -> Result<Vec<P>, ParameterError> {
        self(parameters, setup)
    }
}

impl<T, P, F> Build<T, P, [P; 1]> for F
where
    F: Fn(&T, &Site) -> Result<P, ParameterError>,
{
    fn call(&self, parameters: &T, setup: &mut Setup<'_>) -> Result<Vec<P>, ParameterError> {
        setup.served().iter().map(|site| self(parameters, site)).collect()
    }
}

pub fn clones<P: Clone>(policy: &P, setup: &mut Setup<'_>) -> Result<Vec<P>, ParameterError> {
    Ok(setup.each_site(|_| policy.clone()))
}

/// The function is taken only for the type of the policies that it makes.
pub fn describe<T, R, P, Returns>(_: impl Build<T, P, Returns>) -> Description
where
    T: Default + Serialize + JsonSchema,
    R: RoleType,
    P: Plays<R>,
{
    Description::new::<R, P>(schema_of::<T>(), serde_json::to_value(T::default()))
}

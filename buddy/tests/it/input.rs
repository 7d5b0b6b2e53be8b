//! Bad input gets an error that names the resource.

use gridweave_buddy::{Pool, Resource, ResourceBuilder};

fn oslo() -> ResourceBuilder {
    Resource::builder("oslo").attributes([1.0, 2.0])
}

#[test]
fn a_bad_description_names_the_resource_and_the_cause() {
    let at_noon =
        |level| -> [f64; 24] { std::array::from_fn(|h| if h == 12 { level } else { 1.0 }) };
    for (resource, cause) in [
        (oslo().weights([1.0]), " has 2 attributes but 1 weights"),
        (oslo().minimum([0.0; 3]), " has 2 attributes but 3 minimum requirements"),
        (oslo().weights([1.0, -0.5]), ": weight 1 is -0.5, but must be finite and 0 or more"),
        (oslo().attributes([f64::INFINITY]), ": attribute 0 is inf, but must be finite"),
        (oslo().minimum([0.0, f64::NAN]), ": minimum requirement 1 is NaN"),
        (
            oslo().availability(at_noon(1.1)),
            ": the availability in hour 12 is 1.1, but must be from 0 to 1",
        ),
        (oslo().availability(at_noon(-0.1)), ": the availability in hour 12 is -0.1"),
        (oslo().availability(at_noon(f64::NAN)), ": the availability in hour 12 is NaN"),
        (oslo().availability([]), " has 0 hours of availability: give 24 for a day or 168"),
        (oslo().utc_offset_hours(60.0), ": the UTC offset is 60"),
        (oslo().size(0), ": the size is 0"),
    ] {
        let message = resource.build().unwrap_err().to_string();
        assert!(message.starts_with(&format!("resource `oslo`{cause}")), "{message}");
    }
}

#[test]
fn attribute_lists_of_one_kind_must_be_of_equal_length() {
    let lima = Resource::builder("lima").attributes([1.0]);
    let pool = |lima: ResourceBuilder| Pool::new([oslo().build().unwrap(), lima.build().unwrap()]);
    let message = pool(lima.clone()).unwrap_err().to_string();
    assert_eq!(message, "resource `lima` has 1 attributes, but `oslo` has 2");
    assert!(pool(lima.kind("tape")).is_ok());
}

#[test]
fn a_name_is_used_once() {
    let error = Pool::new([oslo().build().unwrap(), oslo().build().unwrap()]).unwrap_err();
    assert_eq!(error.to_string(), "two resources are named `oslo`");
}
